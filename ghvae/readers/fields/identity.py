"""Ids as text, and which of them a spreadsheet has ruined."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import polars as pl

from ghvae.readers.fields.cells import MISSING, as_text, unguard, without

KEPT_DIGITS = 15  # by a spreadsheet; it turns the others to zeros
MAX_SHARED = 0.1  # of posts that may have the identity of another, as edits do
ROUNDED = "A spreadsheet has rounded the ids"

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


class Columns(NamedTuple):
    """What, besides its id, tells one post from another."""

    time: Sequence[str]
    topic: str | None
    text: Sequence[str]
    sentiment: Sequence[str]


def judge(sample: pl.DataFrame, column: str, others: Columns) -> tuple[bool, str | None]:
    """Whether a column of ids tells posts apart, and a warning about it."""

    def together(names: Sequence[str]) -> pl.Series:
        return sample.select(pl.struct(pl.selectors.by_name(names))).to_series()

    ids, _ = read_ids(sample[column])
    has_text = bool(others.text)
    rows = pl.DataFrame(
        {
            "id": ids,
            "time": together(others.time),
            "topic": sample[others.topic or column],
            "content": together(others.text or others.sentiment),
        }
    ).drop_nulls("id")
    n_lost = rows.n_unique() - rows.n_unique(["id", "topic", "time"])
    n_shared = rows.n_unique(["id", "topic", "content"]) - rows.n_unique(["id", "topic"])
    by_content = "so posts are told apart by their content."
    rounded = f"{ROUNDED} in {column!r}"
    long = rows["id"].filter(rows["id"].str.contains(f"^[0-9]{{{KEPT_DIGITS + 1},30}}$")).to_list()
    endings = "".join(one[KEPT_DIGITS:] for one in long)
    all_zeros = len(endings) >= 6 and not endings.strip("0")
    # Without text, two posts may well be equal in all that we see of them.
    n_posts = rows.n_unique(["id", "content"]) if has_text or not all_zeros else rows.height
    if long and rows["id"].n_unique() < n_posts and all(map(_fits_a_float, long)):
        return False, f"{rounded} until posts share them, {by_content}"
    if n_lost > max(MAX_SHARED * rows.height, 20):
        return False, f"Different posts of one time share their {column!r}, {by_content}"
    # Two exports that both count from 1, joined in one file, share each id only once.
    if has_text and n_shared > max(0.6 * rows.height, 2):
        return False, f"Many posts share each {column!r}, {by_content}"
    if all_zeros:
        return True, f"{rounded}, so its posts will not count as repeats of the original file's."
    return True, None


def _fits_a_float(digits: str) -> bool:
    """Whether a float can have been written so: rounded to zeros, or with its exact value."""
    return digits.endswith("0") or (int(digits) >= 2**53 and float(digits) == int(digits))
