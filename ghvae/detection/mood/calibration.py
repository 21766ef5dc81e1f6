"""From evidence to a p-value that means what it says.

Theory says that surprises are independent unit Gaussians. A topic's own past surprises, each
from a model that had not seen the day, show how far that holds, and correct it as they add up.
"""

import numpy as np
import torch
from scipy.special import ndtri_exp

from ghvae.model.arrays import Floats, Ints, Mask, rounded
from ghvae.model.shapes import AFTER_FIRST_DAY, CLIP, FADE, Evidence, Surprises, shapes

# A warning is a p-value below this many times the false-alarm rate, but no more than this share
# of ordinary days is one.
WARNING_FACTOR, MOST_WARNINGS = 5, 0.2

# Theory counts as this many days, for the variance of one day and for that of a week's sum.
DAY_PRIOR, WEEK_PRIOR = 50, 10
WEEK = 7
SHAPES = shapes(*torch.tensor([[AFTER_FIRST_DAY], [FADE]], dtype=torch.float64)).numpy()
# How much of a week's excess variance reaches each shape: none for a spike, more for a long ramp.
REACH = (SHAPES.sum(0) ** 2 / (SHAPES**2).sum(0) - 1) / (WEEK - 1)

# Strength of evidence against minus the log of its tail probability, under theory. A harmonic
# mean of p-values is its own p-value in the far tail; the tests derive the rest by simulation.
NULL = np.array(
    [(-1, 0), (0, 0.06), (0.3, 0.19), (0.6, 0.4), (1, 0.77), (2, 1.81), (5, 4.96), (690, 690)]
)
# Each close call in a topic's past year stretches the tail below a p-value of 0.05 by this share.
# One close call then makes drift about six times as rare at the default rate. It is the round
# value at which real streams are flagged at about the rate asked for, while tame simulated ones
# stay above half of it. `ghvae backtest` shows a home's own rate.
TAIL_FROM, TAIL_STRETCH = 3.0, 0.8


def shape_variance(surprise: Floats, counted: Mask) -> Floats:
    """The variance of each shape's score on this topic's ordinary days: [topics, 2, shapes].

    Clipping keeps real events among the past days from counting for much.
    """
    clipped = counted * surprise.clip(-CLIP, CLIP)
    days = counted.sum(-1, keepdims=True)
    squares = (clipped**2).sum(-1, keepdims=True)
    sums = clipped.cumsum(-1)
    weeks = ((sums[..., WEEK:] - sums[..., :-WEEK]) ** 2).sum(-1, keepdims=True) / WEEK
    # Sentiment that wanders makes weeks vary more than their days explain.
    excess = (weeks - squares).mean(1, keepdims=True) / (days + WEEK_PRIOR)
    return (squares + DAY_PRIOR) / (days + DAY_PRIOR) + np.maximum(excess, 0) * REACH


def raw_p_value(strength: Floats) -> Floats:
    return np.exp(-rounded(np.interp(strength, *NULL.T)))


def p_value(raw: Floats, close_calls: Ints) -> Floats:
    stretch = TAIL_STRETCH * close_calls
    return raw * np.exp(np.maximum(-np.log(raw) - TAIL_FROM, 0) * stretch / (1 + stretch))


def strength_for(p_value: float, close_calls: Ints) -> Floats:
    """Those two in reverse."""
    size = -np.log(p_value)
    raw = size + TAIL_STRETCH * close_calls * max(size - TAIL_FROM, 0)
    return np.interp(raw, NULL[:, 1], NULL[:, 0])


def warning_level(false_alarm_rate: float) -> float:
    return min(WARNING_FACTOR * false_alarm_rate, false_alarm_rate + MOST_WARNINGS)


def surprise_for(evidence: Evidence, surprises: Surprises, strength: Floats) -> Floats:
    """The fall, in deviations, that would have this strength on the evidence of its day alone."""
    log_p = np.minimum(evidence.spike_log_weight.numpy() - strength, 0)
    single = surprises.dimensions[:, 0].numpy() < 2
    score = np.where(single, -ndtri_exp(log_p - np.log(2)), np.sqrt(-2 * log_p))
    return score * np.sqrt(surprises.variance[:, 0, 0].numpy())
