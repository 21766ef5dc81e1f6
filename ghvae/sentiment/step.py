"""Give staged posts their sentiment and language, each by its topic's scorer and version."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date
from functools import reduce
from pathlib import Path
from weakref import WeakKeyDictionary

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ghvae.progress import progress
from ghvae.sentiment.scorer import Scorer
from ghvae.sentiment.scorers import (
    FROM_COLUMN,
    HUGGING_FACE,
    Scoring,
    load_scorer,
    newest,
    revision_in_use,
)
from ghvae.sentiment.unread import describe_unread
from ghvae.store.parts import PartWriter
from ghvae.store.session import scan
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

BATCH_ROWS = 100_000
_WRITTEN = {
    **dict.fromkeys(("sentiment", "intensity"), pl.Float64()),
    **dict.fromkeys(("scorer", "scorer_version", "language"), pl.String()),
}

# So that all the topics of one transaction get one version, and the Hub is asked once.
_NEWEST: WeakKeyDictionary[Transaction, dict[str, Scoring]] = WeakKeyDictionary()


@dataclass(frozen=True)
class ScoreJob:
    part: Path
    scratch: Path
    home: Path
    scorings: Mapping[str, Scoring]  # by topic
    keep: frozenset[tuple[str, date]] = frozenset()  # topics and days to leave as they are
    first_revisions: Mapping[str, str] = field(default_factory=dict)  # by scorer


def topic_row(db: Transaction, topic: str, scorer: str) -> dict[str, str | None]:
    """A new topic's row of `topics`, with the scorer's newest version."""
    found = _NEWEST.setdefault(db, {})
    if scorer not in found:
        _pin_first_edition(db, scorer)  # before asking the Hub moves the cache on
        from_column = scorer.startswith(FROM_COLUMN)
        found[scorer] = Scoring(scorer, None) if from_column else newest(scorer, db.home)
    return {"topic": topic, "scorer": scorer, "scorer_version": found[scorer].version}


def score_jobs(db: Transaction, unscored: Mapping[Path, Iterable[str]]) -> list[ScoreJob]:
    """A job for each part, given the topics in it to score. They must be in `topics`."""
    if not unscored:
        return []
    rows = db.frame("select topic, scorer, scorer_version from topics").iter_rows()
    scorings = {topic: Scoring(name, version) for topic, name, version in rows}
    by_part = {part: {t: scorings[t] for t in topics} for part, topics in unscored.items()}
    for name in {scoring.name for own in by_part.values() for scoring in own.values()}:
        _pin_first_edition(db, name)
    pins = db.state.get("first_revisions", {})
    return [
        ScoreJob(part, db.scratch, db.home, own, first_revisions=pins)
        for part, own in by_part.items()
    ]


def _pin_first_edition(db: Transaction, scorer: str) -> None:
    """The first release recorded no revision of a model. Its topics keep the one that it left."""
    if not scorer.startswith(HUGGING_FACE) or scorer in db.state.get("first_revisions", {}):
        return
    if db.rows("from topics where scorer = ? and scorer_version is null limit 1", [scorer]):
        db.state.setdefault("first_revisions", {})[scorer] = revision_in_use(scorer)


def score_parts(jobs: Sequence[ScoreJob]) -> list[Path]:
    """Write each part again, with sentiment and language from its text."""
    wanted = {scoring: job for job in jobs for scoring in job.scorings.values()}
    total = sum(pq.read_metadata(job.part).num_rows for job in jobs)
    with ExitStack() as stack:
        scorers = {
            one: stack.enter_context(load_scorer(one, job.home, job.first_revisions.get(one.name)))
            for one, job in wanted.items()
        }
        advance = stack.enter_context(progress("Scoring text", total))
        outputs = []
        for job in jobs:
            with PartWriter(job.scratch) as output:
                for posts in batches(job.part):
                    output.write(_scored(posts, job, scorers))
                    advance(len(posts))
            outputs.append(output.paths[0])
        return outputs


def warn_of_unread_text(
    db: Transaction, parts: Sequence[Path], topics: Iterable[str] | None = None
) -> None:
    if not parts:
        return
    counts = db.frame(
        f"""
        select scorer, topic, language, count(text) as texts,
            count(text) filter (sentiment is null) as unread,
            count(*) filter (text is null and sentiment is null) as empty
        from {scan(parts)}
        where not starts_with(scorer, '{FROM_COLUMN}')
            and ($topics::varchar[] is null or topic in (select unnest($topics::varchar[])))
        group by all order by all
        """,
        {"topics": None if topics is None else list(topics)},
    )
    if empty := counts["empty"].sum():
        log.warning(f"{empty:,} posts have no text, and are kept with NULL sentiment.")
    for (scorer,), own in counts.group_by("scorer", maintain_order=True):
        if own["unread"].sum():
            log.warning("%s", describe_unread(scorer, own))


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


def _scored(table: pa.Table, job: ScoreJob, scorers: Mapping[Scoring, Scorer]) -> pa.Table:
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
        if number is not None:
            scoring = scorings[number]
            group = group.with_columns(
                *scorers[scoring].read(group["text"]),
                scorer=pl.lit(scoring.name),
                scorer_version=pl.lit(scoring.version, pl.String),
            )
        groups.append(group.select("index", *_WRITTEN))
    return reduce(with_column, pl.concat(groups).sort("index").drop("index"), table)
