"""A source's other columns, kept with each post."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from ghvae.readers.fields.cells import EMAIL, as_text, without

MAX_ATTRIBUTES = 30
MAX_KEY_CHARACTERS = 100
MAX_VALUE_CHARACTERS = 200


def read_attributes(cells: pl.DataFrame, columns: Sequence[str], asked: Sequence[str]) -> pl.Series:
    """Each row's filled cells as a map, NULL where it has none.

    A value with an email address in it is left out, unless the column was `asked` for.
    """
    values = [_values(cells[name], name in asked) for name in columns]
    is_filled = np.column_stack([one.is_not_null().to_numpy() for one in values])
    rows, keys = np.nonzero(is_filled)
    by_column = pa.concat_arrays(
        [one.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()) for one in values]
    )
    n_filled = is_filled.sum(axis=1)
    attributes = pa.MapArray.from_arrays(
        pa.array(np.concatenate([[0], np.cumsum(n_filled)]), pa.int32()),
        pc.take(pa.array(columns, pa.large_string()), keys),
        pc.take(by_column, keys * cells.height + rows),
        mask=pa.array(n_filled == 0),
    )
    return pl.Series(attributes)


def as_attribute(cells: pl.Series) -> pl.Series:
    texts = as_text(cells)
    if cells.dtype.is_float():  # pandas makes floats of whole numbers that have a gap among them
        return texts.str.strip_suffix(".0")
    if (texts.str.len_bytes() > MAX_VALUE_CHARACTERS).any():
        return texts.str.head(MAX_VALUE_CHARACTERS)
    return texts


def _values(cells: pl.Series, is_asked_for: bool) -> pl.Series:
    texts = as_attribute(cells)
    if is_asked_for or not texts.str.contains("@", literal=True).any():
        return texts
    return without(texts, texts.str.contains(EMAIL).fill_null(False))
