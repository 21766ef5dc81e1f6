"""Names and sizes that the parts of scoring share."""

from datetime import date

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

WINDOW_DAYS = 28
MIN_SEGMENTS = 7  # usable ones among those days, before a day is scored
LOOKBACK_DAYS = 4 * WINDOW_DAYS  # spread, rhythm and calibration remember longer than the level
MEMORY_DAYS = 364  # of earlier scores, for what is rare or slow: far tails, and trends
DIMENSIONS = ("polarity", "intensity")

_EPOCH = date(1970, 1, 1).toordinal()


def day_number(day: date) -> int:
    """The integer that Polars keeps for a date."""
    return day.toordinal() - _EPOCH


def from_day_number(number: int) -> date:
    return date.fromordinal(number + _EPOCH)


def rounded(values: Floats) -> Floats:
    """Drop the last bits, which depend on what else was in the batch."""
    return np.round(values, 7) + 0.0
