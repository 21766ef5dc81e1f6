"""Statistics of the days before each day. Arrays are [topics, days], and NaN is a missing day."""

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view


def windows_before(values: np.ndarray, days: int) -> np.ndarray:
    """[topics, days, window], the oldest first."""
    return sliding_window_view(_padded(values, days), days, axis=1)[:, :-1]


def quantile_before(values: np.ndarray, days: int, quantile: float) -> np.ndarray:
    padded = _padded(values, days)
    series = pl.Series(padded.ravel(), nan_to_null=True)
    rolled = series.rolling_quantile(quantile, "linear", days, min_samples=1)
    return rolled.to_numpy().reshape(padded.shape)[:, days - 1 : -1]


def sum_before(values: np.ndarray, days: int) -> np.ndarray:
    """Also of [topics, days, hours]."""
    totals = np.zeros_like(values, dtype=float)
    np.cumsum(np.nan_to_num(values[:, :-1]), axis=1, out=totals[:, 1:])
    totals[:, days:] -= totals[:, :-days].copy()
    return totals


def count_before(values: np.ndarray, days: int) -> np.ndarray:
    return sum_before(np.isfinite(values).astype(float), days)


def capped_sum_before(values: np.ndarray, days: int, cap: np.ndarray) -> np.ndarray:
    """The sum of each day's window, in which no value counts for more than that day's `cap`."""
    return np.nansum(np.minimum(windows_before(values, days), cap[..., None]), axis=2)


def _padded(values: np.ndarray, days: int) -> np.ndarray:
    return np.pad(values.astype(float), ((0, 0), (days, 0)), constant_values=np.nan)
