"""The part of ingest that any machine can do: files in, staged Parquet out.

Outputs get fresh names and count only once the writer adopts them, so a job can be run again.
"""

import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import polars as pl
import pyarrow as pa

from ghvae.errors import InputError
from ghvae.ingest.imports import fingerprint
from ghvae.ingest.tables import POSTS
from ghvae.progress import progress
from ghvae.readers.batch import Context, Reading
from ghvae.readers.options import ReadOptions
from ghvae.readers.paths import on_disk, open_binary
from ghvae.readers.read import read_file
from ghvae.sentiment.language import languages
from ghvae.sentiment.scorers import FROM_COLUMN
from ghvae.store.parts import PartWriter

# A part is the unit that is rewritten, and that one worker scores.
PART_ROWS, TEXT_PART_ROWS, PART_BYTES = 4_000_000, 20_000, 512 << 20


@dataclass(frozen=True)
class File:
    path: Path
    options: ReadOptions
    source: str  # as `posts` names it
    name: str  # as messages and `rejected_rows` name it
    has_lines: bool = True  # false for a platform's answer, whose ids are then trusted


@dataclass(frozen=True)
class Content:
    """A file's bytes at one moment."""

    digest: str
    size: int
    stamp: tuple[int, ...]  # changes with any write to the file


@dataclass(frozen=True)
class ReadJob:
    file: File
    content: Content
    context: Context
    scratch: Path
    import_id: str

    @property
    def options(self) -> str:
        """Those that the user gave, as JSON."""
        given = {k: v for k, v in msgspec.structs.asdict(self.file.options).items() if v}
        if given["reposts"] == "keep":
            del given["reposts"]
        return msgspec.json.encode(given).decode()

    @cached_property
    def fingerprint(self) -> str:
        """Empty for a correction, which must apply each time, and for a platform's answer."""
        if self.file.options.replace or not self.file.has_lines:
            return ""
        context = self.context
        return fingerprint(
            self.content.digest, self.file.options, context.timezone, context.keywords
        )


@dataclass(frozen=True)
class Staged:
    reading: Reading
    posts: list[Path]
    rejected: list[Path]
    days: pl.DataFrame  # its topics and days
    n_posts: int
    n_ids: int


def read_files(jobs: Sequence[ReadJob]) -> list[Staged]:
    with progress("Reading posts") as advance:
        return [_read_unchanged(job, advance) for job in jobs]


def local_day(timezone: str) -> pl.Expr:
    return pl.col("created_at").dt.convert_time_zone(timezone).dt.date().alias("day")


def content_of(file: File) -> Content:
    try:
        stamp = _stamp(file.path)
        ((digest, size),) = digests_up_to(file.path, [sys.maxsize])
        return Content(digest, size, stamp)
    except OSError as error:
        raise InputError(f"{file.path} cannot be opened: {error.strerror}.") from None


def digests_up_to(path: Path, sizes: Iterable[int]) -> Iterator[tuple[str, int]]:
    """For each size, the SHA-256 and the number of the file's bytes up to it."""
    digest, done = hashlib.sha256(), 0
    with open_binary(path) as opened:
        for size in sorted(sizes):
            while block := opened.read(min(size - done, 1 << 20)):
                digest.update(block)
                done += len(block)
            yield digest.hexdigest(), done


def _stamp(path: Path) -> tuple[int, ...]:
    status = on_disk(path).stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read_unchanged(job: ReadJob, advance: Callable[[float], None]) -> Staged:
    """Whatever came of reading a file that changed meanwhile, it is not what the file holds."""
    try:
        return _read(job, advance)
    finally:
        if not on_disk(job.file.path).exists() or _stamp(job.file.path) != job.content.stamp:
            raise InputError(
                f"{job.file.path} changed while it was read, so nothing was stored. Load it again "
                "once it is written whole."
            ) from None


def _read(job: ReadJob, advance: Callable[[float], None]) -> Staged:
    file = job.file
    reading, batches = read_file(file.path, file.options, job.context)
    from_text = reading.sentiment_from == "text"
    constants = {
        "scorer": None if from_text else FROM_COLUMN + reading.sentiment_from,
        "source": file.source,
        "scorer_version": None,
        "file_digest": None,
        "import_id": job.import_id,
    }
    day, n_posts, n_ids = local_day(job.context.timezone), 0, 0
    days = [pl.DataFrame(schema=POSTS.polars("topic", "day"))]
    with (
        PartWriter(job.scratch, TEXT_PART_ROWS if from_text else PART_ROWS, PART_BYTES) as posts,
        PartWriter(job.scratch) as rejected,
    ):
        for batch in batches:
            own_days = batch.posts.select("topic", day)
            days.append(own_days.unique())
            table = batch.posts_in_arrow().add_column(3, "day", own_days["day"].to_arrow())
            for name, value in constants.items():
                table = table.append_column(name, _constant(value, len(table)))
            # A scorer tells the language of the texts that it reads.
            told = not from_text and table["text"].null_count < len(table)
            table = table.append_column(
                "language",
                languages(batch.posts["text"]).to_arrow().cast(pa.string())
                if told
                else _constant(None, len(table)),
            )
            n_posts, n_ids = n_posts + len(table), n_ids + batch.posts["id"].count()
            posts.write(table)
            rejected.write(batch.rejected)
            advance(len(table))
    return Staged(reading, posts.paths, rejected.paths, pl.concat(days).unique(), n_posts, n_ids)


def _constant(value: str | None, length: int) -> pa.Array:
    """As a dictionary, which Parquet writes without hashing each row."""
    if value is None:
        return pa.nulls(length, pa.string())
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), length), [value])
