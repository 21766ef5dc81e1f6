"""The part of ingest that any machine can do: files in, staged Parquet out.

Outputs get fresh names and count only once the writer adopts them, so a job can be run again.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import polars as pl
import pyarrow as pa

from ghvae.progress import progress
from ghvae.sentiment.language import languages
from ghvae.sentiment.scorers import FROM_COLUMN
from ghvae.sources.batch import Context, Reading
from ghvae.sources.options import ReadOptions
from ghvae.sources.read import read_file
from ghvae.store.parts import PartWriter

# A part is the unit that is rewritten, and that one worker scores.
PART_ROWS, TEXT_PART_ROWS, PART_BYTES = 4_000_000, 100_000, 512 << 20


class Workers(Protocol):
    """Calls `work` on the jobs, all at once or in shares, and keeps the results in order."""

    def __call__(self, work: Callable[[Any], list[Any]], jobs: Sequence[Any]) -> list[Any]: ...


def locally(work: Callable[[Any], list[Any]], jobs: Sequence[Any]) -> list[Any]:
    return work(jobs)


@dataclass(frozen=True)
class File:
    path: Path
    options: ReadOptions
    source: str  # as `posts` names it
    name: str  # as messages and `rejected_rows` name it
    has_lines: bool = True  # a platform's answer has none that the user could look up


@dataclass(frozen=True)
class ReadJob:
    file: File
    context: Context
    scratch: Path
    import_id: str


@dataclass(frozen=True)
class Staged:
    reading: Reading
    posts: list[Path]
    rejected: list[Path]
    digest: str | None  # of the file, if some post has no id


def read_files(jobs: Sequence[ReadJob]) -> list[Staged]:
    with progress("Reading posts") as advance:
        return [_read(job, advance) for job in jobs]


def local_day(timezone: str) -> pl.Expr:
    return pl.col("created_at").dt.convert_time_zone(timezone).dt.date().alias("day")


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
    day, lacks_ids = local_day(job.context.timezone), False
    with (
        PartWriter(job.scratch, TEXT_PART_ROWS if from_text else PART_ROWS, PART_BYTES) as posts,
        PartWriter(job.scratch) as rejected,
    ):
        for batch in batches:
            days = batch.posts.select(day).to_series().to_arrow()
            table = batch.posts_in_arrow().add_column(3, "day", days)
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
            lacks_ids |= table["id"].null_count > 0
            posts.write(table)
            rejected.write(batch.rejected)
            advance(len(table))
    return Staged(reading, posts.paths, rejected.paths, _digest(file.path) if lacks_ids else None)


def _constant(value: str | None, length: int) -> pa.Array:
    """As a dictionary, which Parquet writes without hashing each row."""
    if value is None:
        return pa.nulls(length, pa.string())
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int8()), length), [value])


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
