"""JSON as a table: one row an object, and a nested field as the column `outer.inner`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, starmap
from typing import Any

import polars as pl

from ghvae.sources.exports import platforms
from ghvae.sources.exports.platforms import Platform, Record
from ghvae.sources.fields.names import roles_named
from ghvae.sources.formats.json import values as json_values
from ghvae.sources.formats.json.cells import FlatLines, column, dump
from ghvae.sources.formats.json.shapes import Paths, add_paths, unwrap
from ghvae.sources.formats.json.values import Value
from ghvae.sources.formats.table import Chunk, Rejection, Table
from ghvae.sources.formats.text import Text
from ghvae.sources.options import ReadOptions

CHUNK_BYTES = 4 * 2**20  # of JSON, which is several times larger as Python objects

_DECISIVE = {"topic", "text", "score", "label"}


def open_json(text: Text, head: bytes, options: ReadOptions, warnings: list[str]) -> Table:
    reader = _Reader(text, json_values.is_lines(head), options, warnings)
    platform = reader.platform.name if reader.platform else None
    return Table(list(reader.paths), reader.chunks, platform)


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
        records, *_ = _sort_out(first, self.platform, options)
        self.paths: Paths = {}
        if self.platform or (first and not records):  # with columns, the rejections get told
            self.paths = {name: (name,) for name in platforms.COLUMNS}
        for record in records:
            add_paths(record, (), self.paths)
        self._keys = {path[0] for path in self.paths.values()}
        self._is_flat = in_lines and not self.platform and records == contents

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
        records, lines, rejected, skipped = _sort_out(group, self.platform, self._options)
        late = set().union(*records) - self._keys if self.platform is None else set()
        for role in sorted(roles_named(list(late), self._options) & _DECISIVE):
            warning = (
                f"A field for the {role} first appears after {CHUNK_BYTES >> 20} MB, too late to "
                "be read. Save the later records as a file of their own."
            )
            if warning not in self._warnings:
                self._warnings.append(warning)
        cells = pl.DataFrame({name: column(_at(self.paths[name], records)) for name in names})

        def raw(rows: list[int]) -> list[str]:
            return [dump(records[row]) for row in rows]

        return Chunk(cells, pl.Series(lines, dtype=pl.Int64), raw, rejected, skipped)


def _at(path: tuple[str, ...], records: list[Any]) -> list[Any]:
    for key in path:
        records = [one.get(key) if isinstance(one, dict) else None for one in records]
    return records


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


def _sort_out(
    group: list[Value | Rejection], platform: Platform | None, options: ReadOptions
) -> tuple[list[Record], list[int], list[Rejection], Counter[str]]:
    """The posts' records and their lines, the rejections, and the counts of what is skipped."""
    records, lines, rejected, skipped = [], [], [], Counter[str]()
    for value in group:
        if isinstance(value, Rejection):
            rejected.append(value)
            continue
        for record in _records(value.content, platform, options):
            if isinstance(record, dict):
                records.append(record)
                lines.append(value.line)
            elif isinstance(record, platforms.Skip):
                skipped[record.reason] += 1
            else:
                rejected.append(Rejection(value.line, "not a post's object", dump(record)))
    return records, lines, rejected, skipped


def _records(content: Any, platform: Platform | None, options: ReadOptions) -> Iterator[Any]:
    if platform is None:
        yield from unwrap(content, options)
        return
    for record in [content] if platform.matches(content) else unwrap(content, options):
        try:
            yield from platform.posts(record)
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError):  # another shape
            yield [record]
