"""What a topic's evidence is divided by, so that its ordinary days peak as a quiet topic's do.

A day's highest evidence, its peak, already allows for testing every hour and span. A topic's
middling peaks are always learned. Its highest ones may be real incidents, and to learn those would
make a troubled product deaf. So they count only as far as bursts are shown to be ordinary: by years
of history, by days that vary far beyond chance, or by posts that echo each other, as tweets do.
"""

from typing import NamedTuple

import numpy as np

from ghvae.detection.surge import rolling

HISTORY_DAYS = 730
PRIOR_DAYS = 10  # of a quiet topic, that a new one starts from
HIGH = 0.95
# Where the 95th percentile of the peaks is twice a quiet topic's, their top is about four times.
TAIL_POWER = 2
# The share of copies from which the highest peaks are learned in full. Reviews and support
# questions have 0.02 or less, and tweets about 0.3.
ECHOING = 0.2
UNEVEN = 30  # the same for the dispersion of a day's posts, which chance alone makes 1
PRIOR_POSTS = 20  # that are no copies, so that a topic's first few decide nothing


class Quiet(NamedTuple):
    """The peaks of a quiet topic. `python -m tests.benchmarks.surges` prints them."""

    quantile: float  # of the middling ones
    middling: float
    high: float


def trust(peaks: np.ndarray, copies: np.ndarray, comparable: np.ndarray) -> np.ndarray:
    """How far each day's history shows that bursts are ordinary, from 0 to 1, [topics, days].

    `comparable` counts the posts that are long enough to be told from chance, and `copies` of them.
    """
    copies, comparable = (rolling.sum_before(one, HISTORY_DAYS) for one in (copies, comparable))
    echo = copies / (comparable + PRIOR_POSTS)
    days = rolling.count_before(peaks, HISTORY_DAYS)
    return np.minimum((days / HISTORY_DAYS) ** 2 + (echo / ECHOING) ** 2, 1)


def trust_in_counts(trusted: np.ndarray, dispersion: np.ndarray) -> np.ndarray:
    """Uneven days show that bursts of posts are ordinary, but nothing about bursts of a subject."""
    return np.asarray(np.minimum(trusted + (np.nan_to_num(dispersion) / UNEVEN) ** 2, 1))


def inflation(peaks: np.ndarray, trusted: np.ndarray, quiet: Quiet) -> np.ndarray:
    """Each day's divisor, from the days before it. `peaks` is NaN on days not to be learned."""
    days = rolling.count_before(peaks, HISTORY_DAYS)

    def ratio(quantile: float, of_quiet: float) -> np.ndarray:
        own = np.nan_to_num(rolling.quantile_before(peaks, HISTORY_DAYS, quantile)) / of_quiet
        return np.asarray((days * own + PRIOR_DAYS) / (days + PRIOR_DAYS))

    middling, high = ratio(quiet.quantile, quiet.middling), ratio(HIGH, quiet.high)
    middling, high = (np.maximum(one, 1) for one in (middling, high**TAIL_POWER))
    return np.asarray(middling ** (1 - trusted) * high**trusted)
