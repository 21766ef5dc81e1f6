"""From evidence to a p-value that means what it says."""

import numpy as np

from ghvae.drift.arrays import Floats, Mask, rounded
from ghvae.drift.shapes import SHAPES

WARNING_FACTOR = 5  # a warning is a p-value below this many times the false-alarm rate
LARGEST_STRENGTH = 690.0  # its p-value is about the smallest that a double holds


def shape_variance(surprise: Floats, seen: Mask) -> Floats:
    return np.ones(SHAPES.shape[1])


def p_value(strength: Floats) -> Floats:
    strength = rounded(strength.clip(0, LARGEST_STRENGTH))
    return np.exp(-strength)
