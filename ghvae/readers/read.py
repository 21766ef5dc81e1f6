"""Read a file or a frame as batches of posts."""

import codecs
import math
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl
import pyarrow as pa

from ghvae.errors import InputError
from ghvae.readers.advice import Choice, with_keys
from ghvae.readers.batch import Batch, Context, Reading, ScoreTexts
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

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_file(
    path: Path, options: ReadOptions, context: Context
) -> tuple[Reading, Iterator[Batch]]:
    """The format is told by content, not by name.

    The batches too may raise InputError, for a fault that shows only late in the file.
    """
    text = Text(path, options.encoding)

    def open_table(options: ReadOptions) -> Table:
        if path.suffix.lower() == ".zip" and path.is_file():
            zip_members(path)  # only one that cannot be unpacked comes here, and this says why
        with open_binary(path) as file:
            magic = file.read(4)
        if magic == b"PAR1":
            return open_parquet(path)
        return open_workbook(path, options) if magic in _WORKBOOKS else _open_text(text, options)

    reading, batches = _read(str(path), open_table, options, context, text.warnings)
    if reading.mapping and text.encoding and not text.encoding.lower().startswith("utf"):
        reading.mapping["encoding"] = text.encoding
    return reading, batches


def read_frame(
    frame: Any, options: ReadOptions, context: Context
) -> tuple[Reading, Iterator[Batch]]:
    """A Polars, pandas or Arrow table. A rejected row's line is its position, from 1."""
    return _read("The table", lambda _: open_frame(frame), options, context, list)


def _open_text(text: Text, options: ReadOptions) -> Table:
    head = next(iter(text), b"")
    if not head.strip():
        return Table([], lambda _: iter(()))
    if head.startswith((b"PAR1", *_WORKBOOKS)) or head[257:262] == b"ustar":
        raise InputError("it is an archive, or a compressed workbook or Parquet file. Unpack it.")
    if head.lstrip()[:9].lower().startswith((b"<?xml", b"<html", b"<!doctype", b"<table")):
        raise InputError("it is HTML or XML. Export the posts as CSV, xlsx, JSON or Parquet.")
    if re.match(rb"\s*(```|//)[^\n]*\n\s*(\[|\{\s*\n)", head):
        raise InputError("it is JSON below a comment or a code fence. Remove those lines.")
    if is_json(head):
        return open_json(text, head, options)
    return open_delimited(text, head, options)


def _read(
    name: str,
    open_table: Callable[[ReadOptions], Table],
    options: ReadOptions,
    context: Context,
    last_warnings: Callable[[], Iterable[str]],
) -> tuple[Reading, Iterator[Batch]]:
    try:
        _check(options)
    except InputError as error:
        raise InputError(with_keys(str(error))) from None
    context, reading = replace(context, score_texts=_remembering(context.score_texts)), Reading()

    def attempt(tried: ReadOptions) -> None:
        _check(tried)
        make_plan(open_table(tried), tried, replace(context, needs_details=False))

    with _naming(name):
        try:
            table = open_table(options)
            plan = make_plan(table, options, context)
        except Choice as choice:
            advice = choice.advice(options, attempt) or choice.otherwise
            raise InputError(f"{choice} {advice}".rstrip() + choice.values) from None
        if plan is None:
            for chunk in table.chunks(table.columns[:1]):
                reading.skipped += chunk.skipped
            reading.records = reading.skipped.total()
            reading.warnings.append("It holds no posts.")
            return reading, iter(())
        reading.warnings += plan.warnings
        for hint in (*table.hints, *plan.hints):
            if advice := hint.advice(options, attempt) or hint.otherwise:
                reading.warnings.append(f"{hint} {advice}".rstrip())
        maker = PostMaker(plan, options, context, reading)

    def batches() -> Iterator[Batch]:
        with _naming(name):
            yield from maker.batches()
        reading.warnings[:] = map(with_keys, [*reading.warnings, *last_warnings()])

    return reading, batches()


def _remembering(score: ScoreTexts | None) -> ScoreTexts | None:
    """Each flag that is tried would load the model again, for the same texts."""
    if score is None:
        return None
    once = cache(lambda texts: score(pl.Series(texts, dtype=pl.String)))
    return lambda texts: once(tuple(texts))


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
    if (span := options.score_range) and not 0 < abs(span[1] - span[0]) < math.inf:
        raise InputError("--score-range takes the most negative score, then the most positive.")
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
