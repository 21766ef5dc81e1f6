"""From evidence to a p-value that means what it says."""

import numpy as np

from ghvae.drift.arrays import Floats, Mask, rounded
from ghvae.drift.shapes import SHAPES

WARNING_FACTOR = 5  # a warning is a p-value below this many times the false-alarm rate
LARGEST_STRENGTH = 690.0  # its p-value is about the smallest that a double holds


RUN = 7
DAY_PRIOR, RUN_PRIOR = 150, 25


def shape_variance(surprise: Floats, seen: Mask) -> Floats:
    clipped = seen * surprise.clip(-3, 3)
    days = seen.sum(-1, keepdims=True)
    one = ((clipped**2).sum(-1, keepdims=True) + DAY_PRIOR) / (days + DAY_PRIOR)
    sums = clipped.cumsum(-1)
    runs = ((sums[..., RUN:] - sums[..., :-RUN]) ** 2).sum(-1, keepdims=True) / RUN
    excess = (runs - (clipped**2).sum(-1, keepdims=True)) / (days + RUN_PRIOR)
    excess = np.maximum(excess.mean(1, keepdims=True) - SLACK, 0)
    reach = (SHAPES.sum(0) ** 2 / (SHAPES**2).sum(0) - 1) / (RUN - 1)
    return one + excess * reach


SLACK = 0.1


def p_value(strength: Floats) -> Floats:
    strength = rounded(strength.clip(0, LARGEST_STRENGTH))
    return np.exp(-strength)
