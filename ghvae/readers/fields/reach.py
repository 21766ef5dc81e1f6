"""How many people saw a post or reacted to it."""

from collections.abc import Sequence

import polars as pl

from ghvae.readers.fields.cells import as_text

MAX_COUNT = 10**12

_MULTIPLES = {"k": 1e3, "m": 1e6, "b": 1e9, "万": 1e4, "w": 1e4, "亿": 1e8}


def read_reach(cells: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """The sum of these counts; NULL where a row has none of them."""
    counts = pl.DataFrame([as_count(cells[name]) for name in columns])
    known = pl.any_horizontal(pl.all().is_not_null())
    return counts.select(pl.when(known).then(pl.sum_horizontal(pl.all()))).to_series()


def as_count(cells: pl.Series) -> pl.Series:
    """Also of `1,234` and `1.2K`. More votes down than up count as none."""
    if cells.dtype.is_numeric():
        numbers = cells.cast(pl.Float64)
    else:
        texts = cells if cells.dtype == pl.String else as_text(cells)
        numbers = texts.cast(pl.Int64, strict=False).cast(pl.Float64)
        if numbers.null_count() > texts.null_count():
            numbers = _written_out(texts)
    return numbers.fill_nan(None).clip(0, MAX_COUNT).round().cast(pl.Int64).alias(cells.name)


def _written_out(texts: pl.Series) -> pl.Series:
    plain = texts.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s'+]", "")
    multiple = plain.str.tail(1).replace_strict(_MULTIPLES, default=None, return_dtype=pl.Float64)
    digits = plain.str.strip_chars_end("".join(_MULTIPLES))
    in_thousands = digits.str.contains(r"^\d{1,3}([.,]\d{3})+$")
    whole = pl.when(in_thousands).then(digits.str.replace_all("[.,]", ""))
    number = whole.otherwise(digits.str.replace(",", ".", literal=True))
    return pl.select(number.cast(pl.Float64, strict=False) * multiple.fill_null(1)).to_series()
