"""Test the latest surprises for each shape that a change can have, from each possible first day.

A spike shows on one day. A small step or a slow ramp shows only in a run of days, each of them
unremarkable. Every shape gives a p-value, and their weighted harmonic mean, which behaves like
a Bayes factor, is the day's evidence.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from ghvae.model.arrays import Floats, Mask

SPAN = 18  # days, the latest included
# The model follows a change a little each day, so later days surprise it less than the first.
AFTER_FIRST_DAY, FADE = 0.8, 0.96
AXES, POLARISED = 0.35, 0.7  # how far `_favour` departs from equal weights
CLIP = 3.0  # one wild day in the past is no evidence about today


def _step(days: int) -> Floats:
    return np.append(1, AFTER_FIRST_DAY * FADE ** np.arange(days - 1))


def _ramp(days: int) -> Floats:
    return np.cumsum(_step(days))


# Each shape's surprises from its first day on, and its prior weight.
_SHAPES = (
    (_step(1), 0.52),
    (_step(2), 0.14),
    (_step(3), 0.2),
    (_step(4), 0.02),
    (_step(6), 0.02),
    (_step(9), 0.02),
    (_ramp(7), 0.02),
    (_ramp(11), 0.02),
    (_ramp(15), 0.02),
    (_ramp(18), 0.02),
)
SHAPES = np.array([np.pad(shape, (SPAN - len(shape), 0)) for shape, _ in _SHAPES]).T
LOG_PRIOR = np.log([weight for _, weight in _SHAPES])


class Evidence(NamedTuple):
    strength: Floats  # [topics] minus the log of the harmonic mean
    way: Floats  # [topics, 2] the likeliest shape's score in each dimension


def weigh(surprise: Floats, known: Mask, variance: Floats, dimensions: Floats) -> Evidence:
    """`surprise` is [topics, 2, SPAN], `variance` that of each shape's score on ordinary days."""
    clipped = known * surprise.clip(-CLIP, CLIP)
    clipped[..., -1] = surprise[..., -1]
    scores = clipped @ SHAPES / np.sqrt(known @ SHAPES**2 * variance)
    square = (scores**2).sum(1)
    log_p = -square / 2 - np.log(_favour(scores[:, 1] / np.sqrt(square + 1e-300)))
    if (single := dimensions < 2).any():
        log_p[single] = np.log(2) + log_ndtr(-np.sqrt(square[single]))
    terms = LOG_PRIOR - log_p
    best = terms.argmax(-1)
    return Evidence(np.logaddexp.reduce(terms, axis=-1), scores[np.arange(len(best)), :, best])


def _favour(sine: Floats) -> Floats:
    """The prior weight of a direction, given the sine of its angle to polarity's axis.

    Changes tend to move one dimension, and polarising matters more than calming down. On
    ordinary days every angle is equally likely and these weights average 1, so p-values hold.
    """
    square = sine**2
    return (1 + AXES * (1 - 8 * square * (1 - square))) * (1 + POLARISED * sine * square)
