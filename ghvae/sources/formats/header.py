"""Which of a sheet's first rows is its header, below any title."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ghvae.sources.fields.names import header_likeness
from ghvae.sources.formats.table import distinct_names
from ghvae.sources.options import ReadOptions

SEARCHED_ROWS = 50

MOMENT = re.compile(r"\d\d:\d\d|\d{1,4}[-/.]\d\d?[-/.]\d\d|\d{10}")


class Header(NamedTuple):
    merit: tuple[int, int]  # higher is likelier, to choose among separators or sheets
    first_row: int  # of data
    columns: list[str]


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
        return Header((likeness[at], filled[at]), at + 1, distinct_names(rows[at]))

    usual = sorted(filter(None, filled))[sum(map(bool, filled)) // 2] if any(filled) else 0
    at = next(row for row in range(len(rows)) if filled[row] >= min(usual, 3))
    if dated[at]:
        return Header((0, usual), at, distinct_names([""] * len(rows[at])))
    return Header((0, usual), at + 1, distinct_names(rows[at]))
