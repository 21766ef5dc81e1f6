"""From an hour's score to a p-value, by the highest scores of the topic's earlier days.

A day's highest score already allows for testing every hour, span and term. Above their 80th
percentile, those peaks are taken to have an exponential tail, which the 95th fixes. Its
scale is only an estimate, and allowing for that makes the tail a Lomax distribution.
"""

from typing import NamedTuple

import numpy as np

from ghvae.detection.surge import rolling

HISTORY_DAYS = 365
TAIL, FAR_TAIL = 0.2, 0.05
PRIOR_TAIL_DAYS = 4  # the prior counts as this many days beyond each percentile
SCALE_DAYS = HISTORY_DAYS * FAR_TAIL + PRIOR_TAIL_DAYS  # that a full history's scale rests on


class Tail(NamedTuple):
    start: np.ndarray | float
    scale: np.ndarray | float

    def p_values(self, scores: np.ndarray) -> np.ndarray:
        base = 1 + (scores - self.start) / (self.scale * SCALE_DAYS)
        return np.minimum(TAIL * np.maximum(base, 0.5) ** -SCALE_DAYS, 1)

    def score(self, p_value: float) -> np.ndarray:
        base = (TAIL / p_value) ** (1 / SCALE_DAYS)
        return np.asarray(self.start + self.scale * SCALE_DAYS * (base - 1))


class Prior(NamedTuple):
    """To derive these again, take the two percentiles of a signal's peaks in `surge_days`."""

    typical: Tail  # of real streams, which a new topic starts from
    lightest: Tail  # of Poisson counts and independent words, which no topic goes below


def tail(peaks: np.ndarray, prior: Prior) -> Tail:
    """Each day's tail, [topics, days]. `peaks` is NaN on days that are not to be learned."""
    days = rolling.count_before(peaks, HISTORY_DAYS)
    start, far = (
        np.nan_to_num(rolling.quantile_before(peaks, HISTORY_DAYS, 1 - share))
        for share in (TAIL, FAR_TAIL)
    )
    scale = (far - start) / np.log(TAIL / FAR_TAIL)
    return Tail(
        np.maximum(_shrunk(start, prior.typical.start, days * TAIL), prior.lightest.start),
        np.maximum(_shrunk(scale, prior.typical.scale, days * FAR_TAIL), prior.lightest.scale),
    )


def _shrunk(own: np.ndarray, prior: np.ndarray | float, days_beyond: np.ndarray) -> np.ndarray:
    weight = days_beyond / (days_beyond + PRIOR_TAIL_DAYS)
    return weight * own + (1 - weight) * prior
