"""Give staged posts their sentiment and language, each by its topic's scorer and version."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ghvae.config import load_settings
from ghvae.progress import progress
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.masking import Names, stored_names
from ghvae.sentiment.scorer import Model, score_posts
from ghvae.sentiment.scorers import Scoring, load_model
from ghvae.store.parts import PartWriter
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction

BATCH_ROWS = 100_000
_WRITTEN = {
    **dict.fromkeys(("sentiment", "intensity"), pl.Float64()),
    **dict.fromkeys(("scorer", "scorer_version", "language"), pl.String()),
}


@dataclass(frozen=True)
class ScoreJob:
    part: Path
    scratch: Path
    home: Path
    encoder: str  # the setting
    scorings: Mapping[str, Scoring]  # by topic
    names: Names
    keep: frozenset[tuple[str, date]]  # topics and days to leave as they are


def stored_scorings(db: Session) -> dict[str, Scoring]:
    rows = db.frame("select topic, scorer, scorer_version from topics").iter_rows()
    return {topic: Scoring(name, version) for topic, name, version in rows}


def score_jobs(
    db: Transaction,
    unscored: Mapping[Path, Iterable[str]],
    encoder: str | None = None,
    keep: frozenset[tuple[str, date]] = frozenset(),
) -> list[ScoreJob]:
    """A job for each part, given the topics in it to score. They must be in `topics`."""
    if not unscored:
        return []
    scorings, names = stored_scorings(db), stored_names(db)
    encoder = encoder or load_settings(db.home).encoder
    wanted = {part: {t: scorings[t] for t in topics} for part, topics in unscored.items()}
    for topic in {t for own in wanted.values() for t in own if own[t].teacher}:
        model = db.value("select model from fast_scorers where topic = ?", [topic])
        (db.scratch / str(scorings[topic].version)).write_bytes(model)
    return [
        ScoreJob(part, db.scratch, db.home, encoder, own, names, keep)
        for part, own in wanted.items()
    ]


def score_parts(jobs: Sequence[ScoreJob]) -> list[Path]:
    """Write each part again, with sentiment and language from its text."""
    if not jobs:
        return []
    embedder = Embedder(jobs[0].encoder, jobs[0].home)
    wanted = {scoring for job in jobs for scoring in job.scorings.values()}
    models = {scoring: _load(scoring, jobs[0], embedder) for scoring in wanted}
    outputs = []
    with progress("Scoring text", sum(pq.read_metadata(j.part).num_rows for j in jobs)) as advance:
        for job in jobs:
            with PartWriter(job.scratch) as output:
                for posts in batches(job.part):
                    output.write(_scored(posts, job, models, advance))
            outputs.append(output.paths[0])
    return outputs


def with_column(posts: pa.Table, column: pl.Series) -> pa.Table:
    """Set one column. The others stay in Arrow, since Polars would rewrite a map as a list."""
    values = column.to_arrow(compat_level=pl.CompatLevel.oldest())
    if column.name not in posts.column_names:
        return posts.append_column(column.name, values)
    return posts.set_column(posts.column_names.index(column.name), column.name, values)


def batches(part: Path) -> Iterator[pa.Table]:
    with pq.ParquetFile(part) as file:
        for batch in file.iter_batches(BATCH_ROWS):
            yield pa.Table.from_batches([batch])


def _load(scoring: Scoring, job: ScoreJob, embedder: Embedder) -> Model:
    if not scoring.teacher:
        return load_model(scoring, job.home, embedder)
    from ghvae.sentiment.multilingual.model import Multilingual

    return Multilingual(None, job.scratch / str(scoring.version))


def _scored(
    table: pa.Table,
    job: ScoreJob,
    models: Mapping[Scoring, Model],
    advance: Callable[[float], None],
) -> pa.Table:
    present = [name for name in _WRITTEN if name in table.column_names]
    posts = pl.DataFrame(table.select(["topic", "day", "text", *present]))
    posts = posts.with_columns(**{name: None for name in _WRITTEN if name not in present})
    posts = posts.cast(pl.Schema({"topic": pl.String(), **_WRITTEN})).with_row_index()

    scorings = list(dict.fromkeys(job.scorings.values()))
    numbers = {topic: scorings.index(scoring) for topic, scoring in job.scorings.items()}
    wanted = pl.col("topic").replace_strict(numbers, default=None, return_dtype=pl.Int32)
    if job.keep:
        kept = [{"topic": topic, "day": day} for topic, day in job.keep]
        wanted = pl.when(~pl.struct("topic", "day").is_in(kept)).then(wanted)
    groups = []
    for (number,), group in posts.group_by(wanted.alias("wanted")):
        if number is None:
            advance(len(group))
        else:
            scoring = scorings[number]
            group = group.with_columns(
                *score_posts(models[scoring], group, job.names, advance),
                scorer=pl.lit(scoring.name),
                scorer_version=pl.lit(scoring.version, pl.String),
            )
        groups.append(group.select("index", *_WRITTEN))
    return reduce(with_column, pl.concat(groups).sort("index").drop("index"), table)
