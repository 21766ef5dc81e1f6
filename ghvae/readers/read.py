"""Read a file or a frame as batches of posts."""

import codecs
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa

from ghvae.errors import InputError
from ghvae.readers.batch import Batch, Context, Reading
from ghvae.readers.choice.plan import make_plan
from ghvae.readers.formats.columnar import open_frame
from ghvae.readers.formats.delimited import open_delimited
from ghvae.readers.formats.json.records import open_json
from ghvae.readers.formats.json.values import is_json
from ghvae.readers.formats.parquet import open_parquet
from ghvae.readers.formats.table import Table
from ghvae.readers.formats.text import Text
from ghvae.readers.formats.workbook import open_workbook
from ghvae.readers.options import ReadOptions
from ghvae.readers.paths import open_binary, zip_members
from ghvae.readers.posts import PostMaker
from ghvae.readers.wording import with_keys

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_file(
    path: Path, options: ReadOptions, context: Context
) -> tuple[Reading, Iterator[Batch]]:
    """The format is told by content, not by name.

    The batches too may raise InputError, for a fault that shows only late in the file.
    """
    reading, text = Reading(), Text(path, options.encoding)

    def open_table() -> Table:
        if path.suffix.lower() == ".zip" and path.is_file():
            zip_members(path)  # only one that cannot be unpacked comes here, and this says why
        with open_binary(path) as file:
            magic = file.read(4)
        if magic == b"PAR1":
            return open_parquet(path)
        if magic in _WORKBOOKS:
            return open_workbook(path, options, reading.warnings)
        return _open_text(text, options, reading.warnings)

    def with_text_warnings(batches: Iterator[Batch]) -> Iterator[Batch]:
        yield from batches
        reading.warnings.extend(map(with_keys, text.warnings()))

    batches = _read(str(path), open_table, options, context, reading)
    if reading.mapping and text.encoding and not text.encoding.lower().startswith("utf"):
        reading.mapping["encoding"] = text.encoding
    return reading, with_text_warnings(batches)


def read_frame(
    frame: Any, options: ReadOptions, context: Context
) -> tuple[Reading, Iterator[Batch]]:
    """A Polars, pandas or Arrow table. A rejected row's line is its position, from 1."""
    reading = Reading()
    return reading, _read("The table", lambda: open_frame(frame), options, context, reading)


def _open_text(text: Text, options: ReadOptions, warnings: list[str]) -> Table:
    head = next(iter(text), b"")
    if not head.strip():
        return Table([], lambda _: iter(()))
    if head.startswith((b"PAR1", *_WORKBOOKS)) or head[257:262] == b"ustar":
        raise InputError("it is an archive, or a compressed workbook or Parquet file. Unpack it.")
    if head.lstrip()[:9].lower().startswith((b"<?xml", b"<html", b"<!doctype", b"<table")):
        raise InputError("it is HTML or XML. Export the posts as CSV, xlsx, JSON or Parquet.")
    if is_json(head):
        return open_json(text, head, options, warnings)
    return open_delimited(text, head, options)


def _read(
    name: str,
    open_table: Callable[[], Table],
    options: ReadOptions,
    context: Context,
    reading: Reading,
) -> Iterator[Batch]:
    try:
        _check(options)
    except InputError as error:
        raise InputError(with_keys(str(error))) from None
    with _naming(name):
        table = open_table()
        plan = make_plan(table, options, context, reading.warnings) if table.columns else None
        if plan is None:
            for chunk in table.chunks(table.columns[:1]):
                reading.skipped += chunk.skipped
            reading.records = reading.skipped.total()
            reading.warnings.append("It holds no posts.")
            return iter(())
    maker = PostMaker(table, plan, options, context, reading)
    reading.warnings[:] = map(with_keys, reading.warnings)

    def batches() -> Iterator[Batch]:
        with _naming(name):
            yield from maker.batches()
        reading.warnings[:] = dict.fromkeys(map(with_keys, reading.warnings))

    return batches()


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Readers say what is wrong; this says with what."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {with_keys(str(error))}") from None
    except RecursionError:
        raise InputError(f"{name}: it is nested many hundreds of levels deep.") from None
    except (OSError, UnicodeError, pa.ArrowException, zipfile.BadZipFile, zlib.error) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(f"{name} cannot be opened: {reason}.") from None
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"{name}: it is cut off or damaged ({cause}). Export it again.") from None


def _check(options: ReadOptions) -> None:
    if options.score_column and options.label_column:
        raise InputError("Give --score-column or --label-column, not both.")
    if (
        options.score_range
        and not -math.inf < options.score_range[0] < options.score_range[1] < math.inf
    ):
        raise InputError("--score-range takes the lowest score, then the highest, such as 1 5.")
    if options.year is not None and not 1980 <= options.year <= 9999:
        raise InputError(f"--year takes a year in four digits, such as 2024, not {options.year}.")
    try:
        codecs.decode(b"", options.encoding or "utf-8").encode()
    except (LookupError, AttributeError, TypeError, ValueError):
        raise InputError(
            f"--encoding {options.encoding!r} is unknown. Usual ones are utf-8, utf-16, cp1252 "
            "and gb18030."
        ) from None
    try:
        ZoneInfo(options.timezone or "UTC")
    except (LookupError, OSError, ValueError):
        raise InputError(
            f"--timezone {options.timezone!r} is unknown. Use a name such as Europe/Berlin."
        ) from None
