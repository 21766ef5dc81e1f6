"""Ids as text, and which of them a spreadsheet has ruined."""

from decimal import Decimal

import polars as pl

from ghvae.readers.fields.cells import MISSING, as_text, unguard, without

KEPT_DIGITS = 15  # by a spreadsheet; it turns the others to zeros

_SCIENTIFIC = r"^[0-9]([.,][0-9]+)?[eE]\+[0-9]{1,2}$"
_PLACEHOLDERS = [*MISSING, *map(str.upper, MISSING), "None", "NaN"]


def read_ids(cells: pl.Series) -> tuple[pl.Series, int]:
    """The ids, NULL where absent or ruined, and how many were ruined."""
    if cells.dtype.is_integer():
        return cells.cast(pl.String), 0
    if cells.dtype == pl.String and _is_plain(cells):
        return cells, 0
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex"), 0
    ids = unguard(as_text(cells))
    ids = without(ids, ids.is_in(_PLACEHOLDERS)).str.replace(r"^([0-9]+)[.,]0+$", "${1}")
    scientific = ids.filter(ids.str.contains(_SCIENTIFIC)).unique()
    if scientific.is_empty():
        return ids, 0
    read = ids.replace(scientific, pl.Series(map(_spelled_out, scientific), dtype=pl.String))
    return read, read.null_count() - ids.null_count()


def _is_plain(ids: pl.Series) -> bool:
    """Whether no id needs any care, as in most files."""
    if ids.head(1).cast(pl.UInt64, strict=False).count():
        return ids.cast(pl.UInt64, strict=False).null_count() == ids.null_count()
    return bool(ids.str.contains(r"\A[0-9A-Za-z_-]*[0-9][0-9A-Za-z_-]*\z").all())


def _spelled_out(written: str) -> str | None:
    """5.4E+17 is ruined; 5.70306133677761E+17 is only rounded."""
    number = Decimal(written.replace(",", "."))
    # A zero at the end of the kept digits is not written.
    return f"{number:.0f}" if len(number.as_tuple().digits) >= KEPT_DIGITS - 3 else None
