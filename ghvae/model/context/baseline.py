"""A topic's baseline, from the sixteen weeks before a day: rhythm, spread, persistence and tail.

Twenty-eight days pin down a level, but not seven weekdays or a variance. Arrays here are
[topics, 2, days], in units in which a post has variance 1 within its day.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import erfcx

from ghvae.model.arrays import LOOKBACK_DAYS, WINDOW_DAYS, Floats, Mask
from ghvae.model.context.rhythm import WEEKDAYS, Rhythm, fit_rhythm

# Each four weeks have a level of their own, so slow wander does not count as spread.
BLOCKS = np.eye(LOOKBACK_DAYS // WINDOW_DAYS).repeat(WINDOW_DAYS, axis=0)
PASSES = 3

# Days are weighted as under a Student t with these degrees of freedom, which bounds the pull
# of an outlier. On Gaussian days the weighted square has this mean and this efficiency.
ROBUST_DF, ROBUST_MEAN, ROBUST_EFFICIENCY = 7.0, 0.8504, 0.93

# The priors below only start the networks off: pretraining learns a correction to each estimate.

# The spread has an exponential prior, or noise alone would be read as some spread. Its mean, in
# an ordinary day's variances, grows with the share of that variance that is plainly not noise.
SPREAD_PRIOR, SPREAD_PRIOR_SLOPE = 0.3, 4.0
PERSISTENCE_PRIOR, PERSISTENCE_PRIOR_STD = 0.25, 0.3
# A priori, sampling noise is nearly Gaussian and the day-to-day part is not.
NOISE_TAIL, BETWEEN_TAIL, TAIL_PRIOR_DAYS = 0.02, 0.1, 80
# On a thin history, persistence and shear are as doubtful as the spread, and act like more of it.
THIN_SPREAD, THIN_DAYS = np.array([[2.5], [4.5]]), 12


class Baseline(NamedTuple):
    """Each is [topics, 2, 1] unless it says otherwise."""

    shear: Floats  # [topics, 1, 1] the part of polarity taken out of intensity
    calendar: Floats  # [topics, 2, 7] weekday offsets, starting at the day's own weekday
    calendar_error: Floats
    between: Floats
    between_error: Floats
    persistence: Floats
    tail: Floats
    level: Floats  # [topics, 2, days] each four weeks' own, as a distance from the days' mean
    residual: Floats  # [topics, 2, days] from that level and the weekday's offset
    standard: Floats  # [topics, 2, days] the same, in the day's deviations
    precision: Floats  # [topics, 2, days]
    share: Floats  # [topics, 2, days] of a day's variance that is not sampling noise


class _Fit(NamedTuple):
    shear: Floats
    rhythm: Rhythm
    level: Floats
    residual: Floats  # of each day, from its level and its weekday's offset
    between: Floats  # the day-to-day variance, kept above zero
    estimate: Floats  # the same, left free to be negative
    precision: Floats  # of each day
    free: Floats  # the share of the days' degrees of freedom that is left


def _sheared(values: Floats, shear: Floats) -> Floats:
    return np.concatenate([values[:, :1], values[:, 1:] - shear * values[:, :1]], axis=1)


def fit_baseline(mean: Floats, count: Floats, ordinary: Mask) -> Baseline:
    days, levels = _total(ordinary), _total(ordinary @ BLOCKS > 0)
    fit = _fit(mean, count, ordinary, levels)
    standard = fit.residual * np.sqrt(fit.precision / fit.free)
    share = ordinary * fit.between * fit.precision  # of a day's variance that is not sampling noise
    usual_share = _total(share) / days
    persistence = _persistence(ordinary * standard.clip(-3, 3), np.sqrt(share), levels / days)

    estimate, error = _spread(fit, ordinary, persistence * usual_share, levels / days)
    day_variance = days / _total(ordinary * fit.precision)
    prior_mean = day_variance * (SPREAD_PRIOR + SPREAD_PRIOR_SLOPE * usual_share)
    between, error = _above_zero(estimate - error**2 / prior_mean, error)
    thin = usual_share / days * (1 + THIN_DAYS / days)
    return Baseline(
        shear=fit.shear,
        calendar=fit.rhythm.offsets,
        calendar_error=fit.rhythm.error,
        between=between * (1 + THIN_SPREAD * thin),
        between_error=error,
        persistence=persistence,
        tail=_tail(standard, ordinary, usual_share) + thin,
        level=fit.level,
        residual=fit.residual,
        standard=standard,
        precision=fit.precision,
        share=share,
    )


def _fit(mean: Floats, count: Floats, ordinary: Mask, levels: Floats) -> _Fit:
    """Fit rhythm, levels and spread in turn, each pass weighting days by the one before."""
    noise = 1 / np.maximum(count, 1)
    days = _total(ordinary)
    mean = mean - _total(ordinary * mean) / days
    between = _total(ordinary * mean**2) / days
    precision = 1 / (between + noise)
    weight = ordinary * precision
    level = np.zeros_like(mean)
    shear = np.zeros_like(days, dtype=float)

    for done in range(PASSES):
        rhythm = fit_rhythm(mean - level, weight, ordinary, days - (levels if done else 1))
        flat = mean - rhythm.offsets @ WEEKDAYS.T
        level = ((weight * flat) @ BLOCKS / (weight @ BLOCKS + 1e-300)) @ BLOCKS.T
        residual = flat - level
        if done == 0:
            shear = _shear(residual, weight, days)
            mean, level, residual = (_sheared(x, shear) for x in (mean, level, residual))
            noise = noise * np.concatenate([np.ones_like(shear), 1 + shear**2], axis=1)
            precision = 1 / (between + noise)

        # One step of Fisher scoring on the day-to-day variance.
        free = np.maximum(days - levels - rhythm.parameters, 1) / days
        square = residual**2 * precision / free
        damping = (ROBUST_DF + 1) / (ROBUST_DF + square)
        counted = ordinary * precision
        score = _total(counted * (square * damping / ROBUST_MEAN - 1))
        estimate = between + score / _total(counted * precision)
        between = np.maximum(estimate, 0.05 * between)
        precision = 1 / (between + noise)
        weight = ordinary * precision / (1 + residual**2 * precision / ROBUST_DF)
    return _Fit(shear, rhythm, level, residual, between, estimate, precision, free)


def _spread(fit: _Fit, ordinary: Mask, correlation: Floats, bias: Floats) -> tuple[Floats, Floats]:
    """The day-to-day variance and its standard error, allowing for correlated days."""
    # The levels that were taken out absorbed more of persistent days than of independent ones.
    absorbed = np.minimum(2 * correlation / (1 - correlation) * bias, 0.5)
    information = _total(ordinary * fit.precision**2)
    variance = _total(ordinary * fit.precision) / information
    estimate = fit.estimate + absorbed / (1 - absorbed) * variance
    information *= fit.free * ROBUST_EFFICIENCY * (1 - correlation**2) / (1 + correlation**2)
    return estimate, np.sqrt(2 / information)


def _total(values: Floats | Mask) -> Floats:
    return values.sum(-1, keepdims=True)


def _shear(residual: Floats, weight: Floats, days: Floats) -> Floats:
    """The slope of intensity on polarity across days, shrunk where it may be chance."""
    weight = np.sqrt(weight[:, :1] * weight[:, 1:])
    squares = _total(weight * residual**2) + 1e-12
    product = _total(weight * residual[:, :1] * residual[:, 1:])
    explained = product**2 / squares.prod(axis=1, keepdims=True)
    chance = 2 * np.maximum(1 - explained, 1e-9) / np.maximum(days - 6, 0.1)
    return product / squares[:, :1] * explained / (explained + chance)


def _persistence(standard: Floats, reach: Floats, bias: Floats) -> Floats:
    """The lag-one correlation of z', of which sampling noise lets only `reach` show."""
    pairs = reach[..., 1:] * reach[..., :-1]
    products = _total(pairs * standard[..., 1:] * standard[..., :-1])
    prior, result = PERSISTENCE_PRIOR_STD**-2, np.full_like(products, PERSISTENCE_PRIOR)
    information, reached = _total(pairs**2), _total(pairs)
    for _ in range(2):
        # Taking out levels biases a correlation down, and a high one is measured more exactly.
        correlation = result * information / (reached + 1e-9)
        total = products + bias * (1 + 2 * correlation) * reached
        gain = 1 / (1 - correlation**2)
        result = (gain * total + prior * PERSISTENCE_PRIOR) / (gain * information + prior)
        result = result.clip(0, 0.9)
    return result


def _tail(standard: Floats, ordinary: Mask, share: Floats) -> Floats:
    """One over a Student t's degrees of freedom, from how far the deviations' sizes differ."""
    size = np.where(ordinary, np.abs(standard).clip(0, 6), 0.0)
    days = _total(ordinary)
    # Geary's ratio, squared and scaled: 1 for a Gaussian, and about 1 + 0.7 / df for a t.
    ratio = 2 / np.pi * days * _total(size**2) / (_total(size) ** 2 + 1e-12)
    own = ((ratio - 1) / 0.7).clip(-0.1, 0.6)
    own = (own + own.mean(axis=1, keepdims=True)) / 2
    prior = NOISE_TAIL + BETWEEN_TAIL * share**2
    return ((days * own + TAIL_PRIOR_DAYS * prior) / (days + TAIL_PRIOR_DAYS)).clip(0.01, 0.4)


def _above_zero(estimate: Floats, error: Floats) -> tuple[Floats, Floats]:
    """Mean and deviation of a Gaussian estimate, given that the truth is positive."""
    ratio = (estimate / error).clip(-3, None)
    hazard = np.sqrt(2 / np.pi) / erfcx(-np.minimum(ratio, 25) / np.sqrt(2))
    return error * (ratio + hazard), error * np.sqrt(1 - hazard * (ratio + hazard))
