"""The same span of days before each of many days."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ghvae.model.arrays import Ints


def days_to(values: NDArray[Any], rows: Ints, columns: Ints, length: int) -> NDArray[Any]:
    """For each row and column, the `length` days of `values` that end on it."""
    # `sliding_window_view`, without its checks, which took a tenth of the time.
    shape = (*values.shape[:-1], values.shape[-1] - length + 1, length)
    spans = np.ndarray(shape, values.dtype, values, strides=(*values.strides, values.itemsize))
    return spans[rows, ..., columns - length + 1, :]
