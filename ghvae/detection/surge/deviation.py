"""How far the counts of the last hours are above their forecast, in deviations.

Real counts vary far more than Poisson's, so the dispersion is learned from the topic.
"""

import numpy as np

from ghvae.detection.surge import rolling

DISPERSION_DAYS = 56
FEWEST_DAYS = 5
WILDEST_DAY = 4  # the most that one day adds to the dispersion, in median days
LEAST_VARIATION = 0.03  # a change of a few percent is no surge, however many the posts


def span_sums(hourly: np.ndarray, hours: int) -> np.ndarray:
    """The sum of the `hours` that end with each hour, along the last axis."""
    totals = hourly.cumsum(axis=-1)
    totals[..., hours:] -= totals[..., :-hours].copy()
    return totals


def residuals(counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The signed root of the Poisson deviance, which is near a unit Gaussian for Poisson counts."""
    counts, expected = np.maximum(counts, 1e-9), np.maximum(expected, 1e-3)
    deviance = 2 * (counts * np.log(counts / expected) - (counts - expected))
    return np.copysign(np.sqrt(np.abs(deviance)), counts - expected)


def scores(counts: np.ndarray, expected: np.ndarray, variation: np.ndarray) -> np.ndarray:
    """The residuals, in deviations where a count also varies by the share `variation` of itself.

    They are scaled as by Anscombe's transform of a negative binomial count, which is the root for
    small counts and the logarithm for large ones, since a busy topic's days vary by a factor.
    """
    high, low = (variation * np.sqrt(one.clip(0)) for one in (counts, expected))
    middle = (high + low) / 2
    step = np.maximum(np.abs(high - low) / 2, 1e-6)
    slope = (np.arcsinh(middle + step) - np.arcsinh(middle - step)) / (2 * step)
    return np.asarray(residuals(counts, expected) * slope)


def variation(dispersion: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The coefficient of variation, besides chance, of a `usual` count with this dispersion."""
    return np.sqrt((dispersion - 1) / usual)


def dispersion(squares: np.ndarray, level: np.ndarray, hours: int) -> np.ndarray:
    """The variance of each day's residuals, from the mean `squares` of the days before it."""
    days = rolling.count_before(squares, DISPERSION_DAYS)
    cap = WILDEST_DAY * rolling.quantile_before(squares, DISPERSION_DAYS, 0.5)
    mean = rolling.capped_sum_before(squares, DISPERSION_DAYS, cap) / np.maximum(days, 1)
    # What exceeds Poisson's variance grows with the level, as in a negative binomial. The lower
    # quartile stands for the level at which it was learned, so that after a step it errs wide.
    learned_at = rolling.quantile_before(level, DISPERSION_DAYS, 0.25)
    excess = np.maximum((mean - 1) * level / learned_at, LEAST_VARIATION**2 * level * hours / 24)
    return np.where(days >= FEWEST_DAYS, 1 + excess, np.nan)
