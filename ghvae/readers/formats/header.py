"""Which of a sheet's first rows is its header, below any title."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ghvae.readers.fields.flags import header_likeness, roles_named
from ghvae.readers.fields.names import WORDED
from ghvae.readers.formats.table import distinct_names
from ghvae.readers.options import ReadOptions

SEARCHED_ROWS = 50

MOMENT = re.compile(r"\d\d:\d\d|\d{1,4}[-/.]\d\d?[-/.]\d\d|\d{10}")


class Header(NamedTuple):
    merit: tuple[int, int]  # higher is likelier, to choose among separators or sheets
    first_row: int  # of data
    columns: list[str]
    zone_note: str = ""


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> Header:
    """Without a header, columns are named by position, from 1."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    dated = [any(MOMENT.search(cell) for cell in row) for row in rows]
    likeness = [
        header_likeness([cell.strip() for cell in row], options) - has_date
        for row, has_date in zip(rows, dated, strict=True)
    ]
    if max(likeness) >= 2:
        at = max(range(len(rows)), key=lambda row: (likeness[row], filled[row]))
        return Header(
            (likeness[at], filled[at]), at + 1, distinct_names(rows[at]), _zone_note(rows[:at])
        )

    # Names that only suggest their roles count where no value stands among them.
    for at, row in enumerate(rows[: dated.index(True) if any(dated) else 0]):
        roles = roles_named([cell.strip() for cell in row], options, WORDED)
        if "time" in roles and len(roles) > 1 and filled[at] >= max(filled[: dated.index(True)]):
            return Header((1, filled[at]), at + 1, distinct_names(row), _zone_note(rows[:at]))

    usual = sorted(filter(None, filled))[sum(map(bool, filled)) // 2] if any(filled) else 0
    # pandas leaves the heading of its index blank.
    has_index = [
        len(row) == usual == n + 1 and not row[0] for row, n in zip(rows, filled, strict=True)
    ]
    at = next(row for row in range(len(rows)) if filled[row] >= min(usual, 3) or has_index[row])
    if dated[at]:
        return Header((0, usual), at, distinct_names([""] * len(rows[at])))
    return Header((0, usual), at + 1, distinct_names(rows[at]))


def _zone_note(titles: Sequence[Sequence[str]]) -> str:
    """Such as `Time zone: America/New_York`."""
    lines = (" ".join(row).strip()[:200] for row in titles)
    return next((line for line in lines if re.search(r"(?i)time ?zone|times (are )?in ", line)), "")
