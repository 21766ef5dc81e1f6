"""Rows as a table, CSV or JSON. Posts' text stays text in a terminal and in a spreadsheet."""

import csv
import io
import json
import math
import os
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import chain, islice
from typing import Any

Rows = Iterable[Sequence[Any]]

TABLE_ROWS, CELL_WIDTH = 1_000, 160
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_UNESCAPED_CONTROL = re.compile(r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # by `json.dumps`
_UTF8_MODE = {"PYTHONUTF8": "1"}
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def use_utf8() -> None:
    """Under `LC_ALL=C`, start again in Python's UTF-8 mode, which also covers arguments and files.

    In any other encoding, a character that it lacks is printed as an escape.
    """
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | _UTF8_MODE)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def plain(text: str) -> str:
    """One line without the characters that steer a terminal."""
    return _CONTROL.sub(" ", text)


def write_table(names: Sequence[str], rows: Rows) -> None:
    # Rich would do, but takes 16 times as long: 8 s for 1,000 rows of 40 columns.
    from prettytable import HRuleStyle, PrettyTable

    rows = iter(rows)
    first = list(islice(rows, TABLE_ROWS))
    # Its own header refuses a name that comes twice, as in a join, so ours is the first row.
    table = PrettyTable(
        [str(at) for at in range(len(names))],
        header=False,
        hrules=HRuleStyle.FRAME,
        vertical_char=" ",
        junction_char=" ",
        left_padding_width=0,
        right_padding_width=1,
    )
    for at in range(len(names)):
        is_number = any(type(row[at]) in (int, float, Decimal) for row in first)
        table.align[str(at)] = "r" if is_number else "l"
    table.add_rows([[_cell(value) for value in row] for row in (names, *first)])
    rule, header, *body, _ = table.get_string().split("\n")
    print("\n".join(line[1:].rstrip() for line in (header, rule, *body)))
    if next(rows, None) is not None:
        print(f"The first {TABLE_ROWS:,} rows; --format csv or json gives all.", file=sys.stderr)


def write_csv(names: Sequence[str], rows: Rows) -> None:
    # With this line end, the writer quotes a cell that holds either half of it.
    writer = csv.writer(sys.stdout, lineterminator="\r\n")
    on_screen = sys.stdout.isatty()  # a file or a pipe gets the text as it is
    for row in chain([names], rows):
        cells = map(_inert, row)
        writer.writerow([plain(c) if on_screen and isinstance(c, str) else c for c in cells])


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
    text = json.dumps(_portable(value), ensure_ascii=False, indent=indent)
    return _UNESCAPED_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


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
