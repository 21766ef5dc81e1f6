"""Rows as a table, CSV or JSON. Posts' text stays text in a terminal and in a spreadsheet."""

import csv
import json
import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import islice
from typing import Any

Rows = Iterable[Sequence[Any]]

TABLE_ROWS, CELL_WIDTH = 1_000, 160
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def plain(text: str) -> str:
    """One line without the characters that steer a terminal."""
    return _CONTROL.sub(" ", text)


def write_table(names: Sequence[str], rows: Rows) -> None:
    rows = iter(rows)
    first = list(islice(rows, TABLE_ROWS))
    cells = [[_cell(value) for value in row] for row in (names, *first)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    numeric = [
        any(type(row[at]) in (int, float, Decimal) for row in first) for at in range(len(names))
    ]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        padded = []
        for cell, width, right in zip(row, widths, numeric, strict=True):
            gap = " " * (width - _width(cell))
            padded.append(gap + cell if right else cell + gap)
        print("  ".join(padded).rstrip())
    if next(rows, None) is not None:
        print(f"The first {TABLE_ROWS:,} rows; --format csv or json gives all.", file=sys.stderr)


def write_csv(names: Sequence[str], rows: Rows) -> None:
    # With this line end, the writer quotes a cell that holds either half of it.
    writer = csv.writer(sys.stdout, lineterminator="\r\n")
    writer.writerow(map(_inert, names))
    writer.writerows(map(_inert, row) for row in rows)


def write_json(names: Sequence[str], rows: Rows) -> None:
    keys: list[str] = []
    for name in names:  # a join may give two columns one name
        keys.append(name if name not in keys else f"{name}_{len(keys)}")
    separator = "\n"
    sys.stdout.write("[")
    for row in rows:
        sys.stdout.write(separator + as_json(dict(zip(keys, row, strict=True))))
        separator = ",\n"
    sys.stdout.write("]\n" if separator == "\n" else "\n]\n")


def as_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(_portable(value), ensure_ascii=False, indent=indent)


def _portable(value: Any) -> Any:
    match value:
        case None | bool() | int() | str():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case date() | time():
            return value.isoformat()
        case dict():
            return {str(key): _portable(item) for key, item in value.items()}
        case list() | tuple():
            return [_portable(item) for item in value]
    return str(value)


def _inert(value: Any) -> Any:
    """A spreadsheet runs text that begins like a formula, unless an apostrophe comes first."""
    if isinstance(value, list | tuple | dict):
        return as_json(value)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
    if isinstance(value, list | tuple | dict):
        value = as_json(value)
    text = "NULL" if value is None else plain(str(value))
    return text if len(text) <= CELL_WIDTH else text[: CELL_WIDTH - 1] + "…"


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)
