"""JSON as a table: one row an object, and a nested field as the column `outer.inner`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, starmap
from typing import Any

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.exports import platforms
from ghvae.readers.exports.records import COLUMNS, Record, Skip
from ghvae.readers.fields.flags import flagged, roles_named
from ghvae.readers.formats.json import values as json_values
from ghvae.readers.formats.json.cells import FlatLines, column, dump
from ghvae.readers.formats.json.shapes import (
    Paths,
    add_paths,
    inner_lists,
    is_envelope,
    records_at,
    unwrap,
    values_at,
    without_parents,
)
from ghvae.readers.formats.json.values import Value
from ghvae.readers.formats.table import Chunk, Rejection, Table
from ghvae.readers.formats.text import Text
from ghvae.readers.options import ReadOptions

CHUNK_BYTES = 4 * 2**20  # of JSON, which is several times larger as Python objects

_DECISIVE = {"topic", "text", "score", "label"}


def open_json(text: Text, head: bytes, options: ReadOptions, warnings: list[str]) -> Table:
    reader = _Reader(text, json_values.is_lines(head), options, warnings)
    return Table(
        list(reader.paths),
        reader.chunks,
        reader.platform,
        is_json=True,
        records=", ".join(map(".".join, reader.within)) or None,
    )


class _Reader:
    """The first records tell the platform and the columns."""

    def __init__(
        self, text: Text, in_lines: bool, options: ReadOptions, warnings: list[str]
    ) -> None:
        self._text, self._in_lines, self._options, self._warnings = (
            text,
            in_lines,
            options,
            warnings,
        )
        first = next(_groups(self._values()), [])
        contents = [value.content for value in first if isinstance(value, Value)]
        self.platform = platforms.recognise(contents[:200]) or platforms.recognise(
            record for content in contents[:200] for record in islice(unwrap(content, options), 200)
        )
        self.within = [tuple(options.records.split("."))] if options.records else []
        if self.within:
            inner = (
                one for content in contents[:200] for one in islice(self._unwrap(content), 200)
            )
            self.platform = platforms.recognise(inner)
        records, *_ = self._sort_out(first)
        if not (self.within or self.platform):
            self.within = self._inner_posts(records, is_alone=len(records) == 1)
            if self.within:
                records, *_ = self._sort_out(first)
        if options.records and contents and not records:
            raise InputError(f"it has no list of objects at {options.records!r} for --records.")
        self.paths: Paths = {}
        if self.platform or (first and not records):  # with columns, the rejections get told
            self.paths = {name: (name,) for name in COLUMNS}
        for record in records:
            add_paths(record, (), self.paths)
        self._keys = {path[0] for path in self.paths.values()}
        self.paths = without_parents(self.paths, records)
        for wanted in flagged(options).values():  # a place in a list, as in `labels.0.name`
            path = tuple(wanted.split("."))
            if any(map(str.isdigit, path)) and any(
                one is not None for one in values_at(path, records)
            ):
                self.paths.setdefault(wanted, path)
        self._is_flat = in_lines and not self.platform and records == contents

    def _inner_posts(self, records: list[Record], is_alone: bool) -> list[tuple[str, ...]]:
        """Where the posts are, if the records are what they comment on."""
        inner = inner_lists(records[:200], self._options)
        if not inner:
            return []
        n_inner = sum(1 for one in records[:200] for path in inner for _ in records_at(one, path))
        has_many = is_alone and n_inner > 1 and not flagged(self._options)
        if has_many or is_envelope(records[:200], self._options):
            return inner
        self._warnings.append(
            f"Its posts hold further posts, which are not read. To load those too, run again with "
            f"--records {'.'.join(inner[0])}."
        )
        return []

    def chunks(self, names: Sequence[str]) -> Iterator[Chunk]:
        if not self._is_flat or any(len(self.paths[name]) > 1 for name in names):
            yield from (self._chunk(group, names) for group in _groups(self._values()))
            return
        flat = FlatLines(self._keys, names)
        for first, lines in json_values.whole_lines(self._text):
            if chunk := flat.chunk(first, lines):
                yield chunk
            else:
                groups = _groups(json_values.line_values(first, lines))
                yield from (self._chunk(group, names) for group in groups)

    def _values(self) -> Iterator[Value | Rejection]:
        if self._in_lines:
            blocks = json_values.whole_lines(self._text)
            return chain.from_iterable(starmap(json_values.line_values, blocks))
        return json_values.document_values(self._text)

    def _chunk(self, group: list[Value | Rejection], names: Sequence[str]) -> Chunk:
        records, lines, rejected, skipped = self._sort_out(group)
        late = set().union(*records) - self._keys if self.platform is None else set()
        for role in sorted(roles_named(list(late), self._options) & _DECISIVE):
            warning = (
                f"A field for the {role} first appears after {CHUNK_BYTES >> 20} MB, too late to "
                "be read. Save the later records as a file of their own."
            )
            if warning not in self._warnings:
                self._warnings.append(warning)
        cells = pl.DataFrame({name: column(values_at(self.paths[name], records)) for name in names})

        def raw(rows: list[int]) -> list[str]:
            return [dump(records[row]) for row in rows]

        return Chunk(cells, pl.Series(lines, dtype=pl.Int64), raw, rejected, skipped)

    def _sort_out(
        self, group: list[Value | Rejection]
    ) -> tuple[list[Record], list[int], list[Rejection], Counter[str]]:
        """The posts' records and their lines, the rejections, and the counts of what is skipped."""
        records, lines, rejected, skipped = [], [], [], Counter[str]()
        for value in group:
            if isinstance(value, Rejection):
                rejected.append(value)
                continue
            for record in self._records(value.content):
                if isinstance(record, dict):
                    records.append(record)
                    lines.append(value.line)
                elif isinstance(record, Skip):
                    skipped[record.reason] += 1
                else:
                    rejected.append(Rejection(value.line, "not a post's object", dump(record)))
        return records, lines, rejected, skipped

    def _unwrap(self, content: Any) -> Iterable[Any]:
        if not self.within:
            return unwrap(content, self._options)
        # The path starts at the value, or at each record in its envelope.
        found = [one for path in self.within for one in records_at(content, path)]
        outer = () if found else unwrap(content, self._options)
        return found or [
            one for record in outer for path in self.within for one in records_at(record, path)
        ]

    def _records(self, content: Any) -> Iterator[Any]:
        platform = self.platform
        if platform is None:
            yield from self._unwrap(content)
            return
        for record in (
            [content] if platform.matches(content) and not self.within else self._unwrap(content)
        ):
            try:
                yield from platform.posts(record)
            except (
                AttributeError,
                LookupError,
                OverflowError,
                TypeError,
                ValueError,
            ):  # another shape
                yield [record]


def _groups(values: Iterable[Value | Rejection]) -> Iterator[list[Value | Rejection]]:
    group, size = [], 0
    for value in values:
        group.append(value)
        size += value.size if isinstance(value, Value) else len(value.raw)
        if size >= CHUNK_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
