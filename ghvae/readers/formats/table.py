"""What every format is reduced to before its cells get a meaning."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from ghvae.readers.advice import Choice
from ghvae.readers.exports.records import Platform

MAX_RECORD_BYTES = 64 * 2**20
MAX_COLUMNS = 2_000


class Rejection(NamedTuple):
    line: int
    reason: str
    raw: str


@dataclass(frozen=True)
class Chunk:
    """Some rows of a table, and the records among them that gave no row."""

    cells: pl.DataFrame
    lines: pl.Series  # of each row
    raw: Callable[[list[int]], list[str]]  # the rows at these positions, as they were written
    rejected: Sequence[Rejection] = ()
    skipped: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Table:
    columns: list[str]
    chunks: Callable[[Sequence[str]], Iterator[Chunk]]  # reads these columns from the start
    platform: Platform | None = None
    unreadable: Collection[str] = ()  # columns of lists and objects
    is_json: bool = False
    records: str | None = None  # where in each JSON value the rows are, if not at its top
    zone_note: str = ""  # a line above the header that names the zone
    stacked: Mapping[str, str] = field(default_factory=dict)  # whose gaps another column fills
    hints: Sequence[Choice] = ()  # of what the file holds besides

    def scan(self, *columns: str) -> Iterator[pl.DataFrame]:
        """A pass over the whole table, for a choice that its first rows cannot settle."""
        return (chunk.cells for chunk in self.chunks(columns))


def distinct_names(header: Iterable[str | None]) -> list[str]:
    """Name a blank column by its position, and a repeated one `name.1`, as pandas does."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = first = " ".join((cell or "").replace("\ufeff", "").split()) or str(position)
        repeats = 0
        while name in names:
            repeats += 1
            name = f"{first}.{repeats}"
        names[name] = None
    return list(names)
