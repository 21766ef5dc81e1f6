"""JSON as a table: one row an object, and a nested field as the column `outer.inner`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.advice import Choice
from ghvae.readers.exports import platforms
from ghvae.readers.exports.records import COLUMNS, Platform, Record, Skip
from ghvae.readers.fields import flags
from ghvae.readers.formats.json import shapes, values
from ghvae.readers.formats.json.cells import column, dump
from ghvae.readers.formats.table import MAX_COLUMNS, Chunk, Rejection, Table
from ghvae.readers.formats.text import Text
from ghvae.readers.options import ReadOptions

SEARCHED_RECORDS = 200  # for a platform's shape, and for posts within them


def open_json(text: Text, head: bytes, options: ReadOptions) -> Table:
    reader = _Reader(
        values.Lines(text) if values.is_lines(head) else values.Document(text), options
    )
    within = ", ".join(map(".".join, reader.within)) or None
    return Table(
        list(reader.paths),
        reader.chunks,
        reader.platform,
        is_json=True,
        records=within,
        hints=reader.hints,
    )


class _Rows(NamedTuple):
    records: list[Record]
    lines: list[int]
    rejected: list[Rejection]
    skipped: Counter[str]


class _Reader:
    """The first records tell the platform and where the posts are. All of them tell the columns."""

    def __init__(self, groups: Iterable[values.Group], options: ReadOptions) -> None:
        self._groups, self._options = groups, options
        self.within = [tuple(options.records.split("."))] if options.records else []
        self.hints: list[Choice] = []
        later = filter(None, groups)
        first = next(later, [])
        self.platform = self._recognise(first)
        records = self._rows(first).records
        if not (self.within or self.platform):
            self.within = self._inner_posts(records[:SEARCHED_RECORDS])
            records = self._rows(first).records if self.within else records
        if options.records and first and not records:
            raise InputError(f"it has no list of objects at {options.records!r} for --records.")
        self.paths: shapes.Paths = {}
        if self.platform or (first and not records):  # with columns, the rejections get told
            self.paths = {name: (name,) for name in COLUMNS}
        self._add_paths(records)
        for group in () if self.platform else later:
            self._add_paths(self._rows(group).records)
        for wanted in flags.flagged(options).values():  # a place in a list, as in `labels.0.name`
            path = tuple(wanted.split("."))
            if any(map(str.isdigit, path)) and any(shapes.values_at(path, records)):
                self.paths.setdefault(wanted, path)

    def _recognise(self, first: values.Group) -> Platform | None:
        contents = [one[1] for one in first[:SEARCHED_RECORDS] if not isinstance(one, Rejection)]
        inner = (one for content in contents for one in islice(self._unwrap(content), 20))
        return (None if self.within else platforms.recognise(contents)) or platforms.recognise(
            inner
        )

    def _add_paths(self, records: list[Record]) -> None:
        """Keys may be data, such as ids. Past the limit, only the outermost fields are added."""
        for name, path in shapes.paths_of(records).items():
            if len(self.paths) < MAX_COLUMNS or len(path) == 1:
                self.paths.setdefault(name, path)

    def _inner_posts(self, records: list[Record]) -> list[tuple[str, ...]]:
        """Where the posts are, if the records are what they comment on."""
        inner = shapes.inner_lists(records, self._options)
        n_inner = sum(1 for one in records for path in inner for _ in shapes.records_at(one, path))
        has_many = len(records) == 1 < n_inner and not flags.flagged(self._options)
        if inner and not (has_many or shapes.is_envelope(records, self._options)):
            cause = "Its posts hold further posts, which a second run can load."
            self.hints.append(Choice(cause, *({"records": ".".join(path)} for path in inner)))
            return []
        return inner

    def chunks(self, wanted: Sequence[str]) -> Iterator[Chunk]:
        return (self._chunk(self._rows(group), wanted) for group in self._groups if group)

    def _chunk(self, rows: _Rows, wanted: Sequence[str]) -> Chunk:
        cells = {name: column(shapes.values_at(self.paths[name], rows.records)) for name in wanted}

        def raw(at: list[int]) -> list[str]:
            return [dump(rows.records[row]) for row in at]

        lines = pl.Series(rows.lines, dtype=pl.Int64)
        return Chunk(pl.DataFrame(cells), lines, raw, rows.rejected, rows.skipped)

    def _rows(self, group: values.Group) -> _Rows:
        rows = _Rows([], [], [], Counter())
        if not (self.platform or self.within) and shapes.are_flat([one[1] for one in group]):
            return rows._replace(records=[one[1] for one in group], lines=[one[0] for one in group])  # type: ignore[misc]
        for value in group:
            if isinstance(value, Rejection):
                rows.rejected.append(value)
                continue
            line, content = value
            for record in self._in(content):
                if isinstance(record, dict):
                    rows.records.append(record)
                    rows.lines.append(line)
                elif isinstance(record, Skip):
                    rows.skipped[record.reason] += 1
                else:
                    rows.rejected.append(Rejection(line, "not a post's object", dump(record)))
        return rows

    def _unwrap(self, content: Any) -> Iterable[Any]:
        if not self.within:
            return shapes.unwrap(content, self._options)
        # The path starts at the value, or at each record in its envelope.
        found = [one for path in self.within for one in shapes.records_at(content, path)]
        outer = [] if found else list(shapes.unwrap(content, self._options))
        return found or [one for path in self.within for one in shapes.records_at(outer, path)]

    def _in(self, content: Any) -> Iterator[Any]:
        platform = self.platform
        if platform is None:
            yield from self._unwrap(content)
            return
        is_record = platform.matches(content) and not self.within
        for record in [content] if is_record else self._unwrap(content):
            try:
                yield from platform.posts(record)
            except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
                yield [record]  # of another shape
