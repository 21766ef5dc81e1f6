"""CSV and its kin.

Each block is checked against the grammar of RFC 4180 and parsed by Polars, which by itself would
pad short rows and let a stray quote swallow its neighbours. A block that fails the check is parsed
record by record.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np
import polars as pl
import pyarrow as pa

from ghvae.errors import InputError
from ghvae.readers.formats.header import MOMENT, SEARCHED_ROWS, find_header
from ghvae.readers.formats.table import MAX_COLUMNS, MAX_RECORD_BYTES, Chunk, Rejection, Table
from ghvae.readers.formats.text import Text
from ghvae.readers.options import ReadOptions

SEPARATORS = ",;\t|"
MAX_QUOTED_BYTES = 4 * 2**20  # a quote that stays open for longer is a stray one


@dataclass(frozen=True)
class _Layout:
    separator: str
    columns: list[str]
    lines_above: int  # above the first row of data
    is_ragged: bool  # its writer leaves out the empty cells at the end of a row
    zone_note: str


def open_delimited(text: Text, head: bytes, options: ReadOptions) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    n_blank = head.count(b"\n", 0, len(head) - len(head.lstrip()))
    lines = head.split(b"\n", n_blank)[-1][: 2**18].decode(errors="ignore").split("\n")
    layouts = {}
    for separator in reversed(SEPARATORS):  # the commonest wins a tie
        reader = csv.reader(
            (line.replace("\r", " ") + "\n" for line in lines),
            delimiter=separator,
            skipinitialspace=True,
        )
        rows, ends = [], [n_blank]
        for row, _ in zip(reader, range(SEARCHED_ROWS), strict=False):
            rows.append(row[: MAX_COLUMNS + 1])
            ends.append(n_blank + reader.line_num)
        header = find_header(rows, options)
        widths = [len(row) for row in rows[header.first_row :] if MOMENT.search(" ".join(row))]
        n_short = sum(width < len(header.columns) for width in widths)
        is_ragged = n_short >= max(3, len(widths) / 4) or n_short == len(widths) > 0
        layouts[header.merit] = _Layout(
            separator, header.columns, ends[header.first_row], is_ragged, header.zone_note
        )
    layout = layouts[max(layouts)]
    if len(layout.columns) > MAX_COLUMNS:
        raise InputError(f"it has over {MAX_COLUMNS:,} columns. Save it with those that matter.")
    return Table(layout.columns, partial(_chunks, text, layout), zone_note=layout.zone_note)


def _chunks(text: Text, layout: _Layout, names: Sequence[str]) -> Iterator[Chunk]:
    line, rest = 1, b""
    for block, following in pairwise(chain(filter(None, text), [None, None])):
        is_last = block is None
        data = rest + (b"\n" if block is None else block)
        # A last row without a line end goes with the others, unless it stops inside a quote.
        if following is None and not data.endswith(b"\n") and data.count(b'"') % 2 == 0:
            data += b"\n"
        *above, data = data.split(b"\n", max(layout.lines_above + 1 - line, 0))
        line += len(above)
        if len(data) > MAX_RECORD_BYTES and data.find(b"\n", 0, MAX_RECORD_BYTES) < 0:
            raise InputError(
                f"line {line:,} is longer than {MAX_RECORD_BYTES >> 20} MB. Is it a table of posts?"
            )
        if b"\n" not in data or (is_last and data.isspace()):
            rest = data
            continue
        chunk, n_lines, rest = (not is_last and _regular(data, line, layout, names)) or _irregular(
            data, line, layout, names, is_last
        )
        line += n_lines
        yield chunk


def _regular(
    data: bytes, line: int, layout: _Layout, names: Sequence[str]
) -> tuple[Chunk, int, bytes] | None:
    """The block's whole records, their lines and what is left; None unless all are well formed."""
    codes = np.frombuffer(data, np.uint8)
    line_ends = np.flatnonzero(codes == ord("\n"))
    last_lines = np.arange(len(line_ends))
    if b'"' in data:
        quotes_before = np.searchsorted(np.flatnonzero(codes == ord('"')), line_ends)
        last_lines = last_lines[quotes_before % 2 == 0]
    if not len(last_lines) or len(layout.columns) < 2:
        return None
    offsets = np.concatenate([[0], line_ends[last_lines] + 1])
    records = pl.Series(
        pa.LargeStringArray.from_buffers(len(last_lines), pa.py_buffer(offsets), pa.py_buffer(data))
    )
    n_lines = np.diff(last_lines, prepend=-1)
    if not _are_well_formed(records, n_lines, layout):
        return None
    cells = pl.read_csv(
        data[: offsets[-1]],
        has_header=False,
        separator=layout.separator,
        schema={f"column_{at}": pl.String for at in range(len(layout.columns))},
        columns=sorted(layout.columns.index(name) for name in names),
    )
    cells.columns = sorted(names, key=layout.columns.index)
    lines = pl.Series(line + last_lines - n_lines + 1)
    chunk = Chunk(cells, lines, lambda rows: records.gather(rows).str.head(-1).to_list())
    return chunk, int(last_lines[-1]) + 1, data[offsets[-1] :]


def _are_well_formed(records: pl.Series, n_lines: np.ndarray, layout: _Layout) -> bool:
    separator, n_separators = f"\\x{ord(layout.separator):02x}", len(layout.columns) - 1
    cell = f'(?:"(?:[^"]|"")*"|[^"\\n{separator}]*)'
    grammar = f"\\A{cell}(?:{separator}{cell}){{{n_separators}}}\\n\\z"
    if not records.str.contains(grammar).all():
        return False
    tall = records.filter(n_lines > 1)
    suspects = tall.filter(
        tall.str.count_matches(separator) >= pl.Series(n_lines[n_lines > 1] * n_separators)
    )
    return not any(_swallows(one[:-1].split("\n"), layout.columns, layout) for one in suspects)


def _irregular(
    data: bytes, line: int, layout: _Layout, names: Sequence[str], is_last: bool
) -> tuple[Chunk, int, bytes]:
    *lines, unfinished = data.decode().split("\n")
    positions = [layout.columns.index(name) for name in names]
    width = len(layout.columns)
    fewest = 2 if layout.is_ragged else width
    rows, numbers, raws, rejected = [], [], [], []
    at = 0
    while at < len(lines):
        if not lines[at]:
            at += 1
            continue
        try:
            cells, end = _record(lines, at, layout)
        except EOFError:
            if not is_last and sum(map(len, lines[at:])) < MAX_QUOTED_BYTES:
                break
            cells, end = _lone_line(lines[at], layout), at + 1
            if is_last and at == len(lines) - 1 and not data.endswith(b"\n\n"):
                cells = None  # the file stops inside a cell
        raw = "\n".join(lines[at:end])
        if cells is None:
            rejected.append(Rejection(line + at, "a quote is not closed", raw))
        elif len(cells) >= fewest and not "".join(cells[width:]).strip():
            cells += [""] * (width - len(cells))
            rows.append([cells[position] for position in positions])
            numbers.append(line + at)
            raws.append(raw)
        elif "".join(cells).strip():
            reason = f"the header has {width} cells, and this row {len(cells)}"
            rejected.append(Rejection(line + at, reason, raw))
        at = end
    chunk = Chunk(
        pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row"),
        pl.Series(numbers, dtype=pl.Int64),
        lambda wanted: [raws[row] for row in wanted],
        rejected,
    )
    return chunk, at, "\n".join([*lines[at:], unfinished]).encode()


def _record(lines: list[str], at: int, layout: _Layout) -> tuple[list[str] | None, int]:
    """The cells of the record that starts at this line, and the line after it.

    Raises EOFError if the lines end inside a quote.
    """
    if '"' not in lines[at]:
        return lines[at].split(layout.separator), at + 1

    def onward() -> Iterator[str]:
        yield from (lines[index] + "\n" for index in range(at, len(lines)))
        raise EOFError

    reader = csv.reader(onward(), delimiter=layout.separator, skipinitialspace=True, strict=True)
    with suppress(csv.Error):
        cells, end = next(reader), at + reader.line_num
        if end == at + 1 or not _swallows(lines[at:end], cells, layout):
            return cells, end
    return _lone_line(lines[at], layout), at + 1


def _swallows(lines: list[str], cells: list[str], layout: _Layout) -> bool:
    """Whether what looks like one cell of several lines is rows between two stray quotes.

    A row has a time where the first has one, counted from its start or its end, and spelled alike.
    """

    def times(line: str) -> set[tuple[int, str]]:
        parts = line.split(layout.separator)
        return {
            (place, re.sub(r"\w+", "0", part))
            for at, part in enumerate(parts if len(parts) >= len(layout.columns) else ())
            if MOMENT.search(part)
            for place in (at, at - len(parts))
        }

    if len(cells) != len(layout.columns):
        return any(map(times, lines[1:]))
    first = times(lines[0])
    return all(first & times(line) for line in lines[1:])


def _lone_line(line: str, layout: _Layout) -> list[str] | None:
    """Read a line whose quotes break the rules: padded, escaped by \\, not doubled, or plain."""
    if line.count('"') * len(line) > 10**7:  # each quote may be searched to the line's end
        return None
    separator = re.escape(layout.separator)
    cell = rf' *"((?>\\"|.)*?)" *(?={separator}|$)|([^{separator}]*)'
    cells = [
        re.sub(r'["\\]"', '"', quoted) or plain
        for quoted, plain in re.findall(f"{separator}(?:{cell})", layout.separator + line)
    ]
    if len(cells) == len(layout.columns):
        return cells
    cells = line.split(layout.separator)
    return cells if len(cells) == len(layout.columns) else None
