"""How far the counts of the last hours are above their forecast: a quasi-Poisson deviance.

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
