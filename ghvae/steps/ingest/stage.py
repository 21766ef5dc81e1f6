"""The part of ingest that any machine can do: files in, staged Parquet out.

Outputs get fresh names and count only once the writer adopts them, so a job can be run again.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ghvae.progress import progress
from ghvae.sentiment.scorers import load_scorer
from ghvae.sources.batch import Context, Reading
from ghvae.sources.options import ReadOptions
from ghvae.sources.read import read_file
from ghvae.store.parts import PartWriter

# A part is the unit that is rewritten, and that one worker scores.
PART_ROWS, TEXT_PART_ROWS, PART_BYTES = 4_000_000, 100_000, 512 << 20
FROM_COLUMN = "column:"  # how `scorer` begins for sentiment that came with the posts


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


@dataclass(frozen=True)
class ScoreJob:
    part: Path
    scratch: Path
    scorers: Mapping[str, str]  # by topic
    keep: frozenset[tuple[str, Any]] = frozenset()  # topics and days to leave as they are


def read_files(jobs: Sequence[ReadJob]) -> list[Staged]:
    with progress("Reading posts") as advance:
        return [_read(job, advance) for job in jobs]


def score_parts(jobs: Sequence[ScoreJob]) -> list[Path]:
    """Write each part again, with sentiment from its text."""
    names = {name for job in jobs for name in job.scorers.values()}
    total = sum(pq.read_metadata(job.part).num_rows for job in jobs)
    with ExitStack() as stack:
        scorers = {name: stack.enter_context(load_scorer(name)) for name in sorted(names)}
        advance = stack.enter_context(progress("Scoring text", total))
        outputs = []
        for job in jobs:
            with PartWriter(job.scratch) as output:
                for posts in _batches(job.part):
                    output.write(_scored(posts, job, scorers).to_arrow())
                    advance(len(posts))
            outputs.append(output.paths[0])
        return outputs


def local_day(timezone: str) -> pl.Expr:
    return pl.col("created_at").dt.convert_time_zone(timezone).dt.date().alias("day")


def _read(job: ReadJob, advance: Callable[[float], None]) -> Staged:
    file = job.file
    reading, batches = read_file(file.path, file.options, job.context)
    from_text = reading.sentiment_from == "text"
    constants = {
        "scorer": None if from_text else FROM_COLUMN + reading.sentiment_from,
        "source": file.source,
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


def _batches(part: Path) -> Iterator[pl.DataFrame]:
    with pq.ParquetFile(part) as file:
        for batch in file.iter_batches(TEXT_PART_ROWS):
            yield pl.DataFrame(batch)


def _scored(posts: pl.DataFrame, job: ScoreJob, scorers: Mapping[str, Any]) -> pl.DataFrame:
    wanted = pl.col("topic").replace_strict(job.scorers, default=None, return_dtype=pl.String)
    if job.keep:
        kept = [{"topic": topic, "day": day} for topic, day in job.keep]
        wanted = pl.when(~pl.struct("topic", "day").is_in(kept)).then(wanted)
    groups = []
    for (name,), group in posts.group_by(wanted.alias("wanted"), maintain_order=True):
        if name is not None:
            sentiment, intensity = scorers[name].score(group["text"])
            group = group.with_columns(
                sentiment=sentiment, intensity=intensity, scorer=pl.lit(name)
            )
        groups.append(group)
    return pl.concat(groups, how="vertical_relaxed")
