"""A topic's close calls in the past year, which show wilder days than sixteen weeks can.

A close call is a raw p-value that is rare under theory, but never became a plain change. Real
moods have several times as many as theory says, and some topics far more than others.
"""

import numpy as np

from ghvae.detection.mood.recurring import count_within
from ghvae.detection.mood.spans import days_to
from ghvae.model.arrays import MEMORY_DAYS, WINDOW_DAYS, Floats, Ints, Mask

RARE, PLAIN = 0.005, 1e-6  # raw p-values
CLUSTER_DAYS = 14  # a rare day this soon after another is of the same series
MOST = 4  # more count for nothing, so a plain change is drift on any topic


class CloseCalls:
    """Takes rows and columns of a timeline. A column may lie up to MEMORY_DAYS before its first."""

    def __init__(self, topics: int, days: int) -> None:
        self._rare, self._plain, self._real = np.zeros((3, topics, MEMORY_DAYS + days), bool)

    def note(self, rows: Ints, columns: Ints, raw_p_value: Floats | float) -> None:
        self._rare[rows, columns + MEMORY_DAYS] = raw_p_value < RARE
        self._plain[rows, columns + MEMORY_DAYS] = raw_p_value < PLAIN

    def excuse(self, rows: Ints, columns: Ints) -> None:
        """These days are known to be out of the ordinary."""
        self._real[rows, columns + MEMORY_DAYS] = True

    def lately(self, rows: Ints, columns: Ints) -> Mask:
        """Whether each day's window had a rare day."""
        return days_to(self._rare, rows, columns + MEMORY_DAYS - 1, WINDOW_DAYS).sum(-1) > 0

    def count(self, rows: Ints, columns: Ints) -> Ints:
        """A series counts once, when it has left the window, so that it hides none of its own."""
        yesterday = columns + MEMORY_DAYS - 1
        rare = days_to(self._rare, rows, yesterday, MEMORY_DAYS)
        counts, some = np.zeros(len(rows), np.int64), rare[:, :-WINDOW_DAYS].any(-1)
        rows, yesterday, rare = rows[some], yesterday[some], rare[some]
        plain, known = (days_to(x, rows, yesterday, MEMORY_DAYS) for x in (self._plain, self._real))
        ends_series = count_within(rare[:, ::-1], CLUSTER_DAYS)[:, ::-1] == 1
        proved_real = count_within(plain | known, CLUSTER_DAYS) > 0
        counts[some] = (rare & ends_series & ~proved_real)[:, :-WINDOW_DAYS].sum(-1)
        return np.minimum(counts, MOST)
