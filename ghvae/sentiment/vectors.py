"""The table `vectors`: fill it, read it, and erase from it.

A post finds its vector by its text, so an edited post never gets the old one.
"""

import logging
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
import pyarrow.parquet as pq

from ghvae import sql
from ghvae.progress import progress
from ghvae.run import Run
from ghvae.sentiment import encoder
from ghvae.sentiment.cleaning import clean
from ghvae.sentiment.download import OFF, NoEncoderError, encoder_folder
from ghvae.sentiment.embedding import Embedder, clear_waiting, count_waiting
from ghvae.sentiment.masking import Names, mask_by_topic, stored_names
from ghvae.sentiment.scorer import ROUND_TEXTS
from ghvae.store.parts import PartWriter
from ghvae.store.session import Session, scan
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

JOB_TEXTS = 10_000  # for one worker at a time
# A backlog, as after an upgrade, must not hold up alerts and commands. So a run embeds the posts
# that it stored, and by its flow this many texts more: seconds for a poll, minutes for a day.
BACKLOG_TEXTS = {"ingest": 1_000, "build": 20_000, "daily": 20_000}
MAX_OWN_TEXTS = 200_000

Workers = Callable[[Any, Sequence[Any]], list[Any]]  # as in ingest/stage.py
Span = tuple[date, date]  # a first and a last day


class Embedded(msgspec.Struct, frozen=True):
    embedded_parts: dict[str, Span] = msgspec.field(
        default_factory=dict
    )  # of `posts`, as last seen
    embedding_backlog: Span | None = None  # the days that may still lack vectors


@dataclass(frozen=True)
class EmbedJob:
    texts: Path
    scratch: Path
    home: Path
    place: str  # the setting `encoder`
    names: Names


def embed_posts(run: Run, workers: Workers) -> None:
    """Give vectors to the posts that lack them: whole days, the newest first.

    Without the encoder, the run goes on.
    """
    with run.home.writing() as db:
        last = db.load(Embedded)
        parts = {
            p.name: (p.first_day or date.min, p.last_day or date.max) for p in db.parts("posts")
        }
        if gone := _covering(
            days for name, days in last.embedded_parts.items() if name not in parts
        ):
            _delete_unused(db, *gone)
        new = (days for name, days in parts.items() if name not in last.embedded_parts)
        backlog = _covering([*new, last.embedding_backlog])
        if not backlog or run.settings.encoder == OFF or not (most := _allowance(run)):
            db.save(Embedded(parts, backlog))
            return
        try:
            backlog = _embed_newest(db, run, workers, backlog, most)
        except NoEncoderError as error:
            log.warning("Themes and search wait for the encoder. %s", error)
        db.save(Embedded(parts, backlog))
    clear_waiting(run.home.path)


def embed_texts(jobs: Sequence[EmbedJob]) -> list[Path]:
    """Write each job's rows of `vectors`."""
    embedder, drafts = Embedder(jobs[0].place, jobs[0].home), []
    total = sum(pq.read_metadata(job.texts).num_rows for job in jobs)
    with progress("Embedding text", total) as advance:
        for job in jobs:
            rounds = []
            for texts in pl.read_parquet(job.texts, glob=False).iter_slices(ROUND_TEXTS):
                rounds.append(_embedded(texts, job.names, embedder))
                advance(len(texts))
            drafts.append(job.scratch / f"{uuid.uuid4().hex}.parquet")
            pl.concat(rounds).write_parquet(drafts[-1])
    return drafts


def posts_with_vectors(
    db: Session,
    topic: str,
    first: date = date.min,
    last: date = date.max,
    columns: Sequence[str] = ("id", "created_at", "day", "text", "sentiment"),
) -> tuple[pl.DataFrame, encoder.Vectors]:
    """A topic's posts of these days in order of time, and a vector for each.

    Posts that are excluded, or have no vector, are left out.
    """
    _view_days(db, first, last)
    query = f"select {', '.join(columns)}, vector from ({sql.relation('sentiment/with_vectors')})"
    posts = db.frame(f"{query} order by created_at, id", {"topic": topic})
    return posts.drop("vector"), encoder.unpack(encoder.from_column(posts["vector"]))


def erase_unused(db: Transaction) -> None:
    """Erase every vector whose text is no longer stored. Call it after erasing posts or text."""
    _delete_unused(db, date.min, date.max)
    clear_waiting(db.home)


def reuse_stored(db: Transaction, topics: Sequence[str]) -> None:
    """Spare a rescore of these topics the embedding of the texts that have a vector."""
    if not db.parts("vectors"):
        return
    embedder, names = Embedder(OFF, db.home), stored_names(db)
    _view_days(db, date.min, date.max)
    stored = db.write(sql.relation("sentiment/texts_with_vectors"), {"topics": list(topics)})
    with pq.ParquetFile(stored) as file:
        for texts in map(pl.DataFrame, file.iter_batches(JOB_TEXTS)):
            embedder.remember(_masked(texts, names), texts["vector"])


def delete_vectors(db: Transaction, topics: Sequence[str]) -> None:
    """For topics whose names change. Their posts are rewritten, and so embedded again."""
    db.delete("vectors", "topic in (select unnest(?::varchar[]))", [list(topics)])


def _allowance(run: Run) -> int:
    """Vectors that wait from scoring, or from a killed run, cost nothing."""
    own = min(run.total.stored, MAX_OWN_TEXTS)
    return own + count_waiting(run.home.path) + BACKLOG_TEXTS.get(run.flow, 0)


def _embed_newest(
    db: Transaction, run: Run, workers: Workers, days: Span, most: int
) -> Span | None:
    """Embed days until `most` texts are reached, and return the days that are left."""
    _view_days(db, *days)
    if not db.rows("from span_posts where text is not null limit 1"):
        return None
    place, missing = run.settings.encoder, db.write(sql.relation("sentiment/without_vectors"))
    counts = db.frame(
        f"select day, count(*) as n from {scan([missing])} group by 1 order by 1 desc"
    )
    if counts.is_empty():
        return None
    encoder_folder(place)  # here, so that no worker fails for the lack of it
    left = counts.filter(pl.col("n").cum_sum() - pl.col("n") >= most)
    with pq.ParquetFile(missing) as file, PartWriter(db.scratch, JOB_TEXTS) as shares:
        for texts in map(pl.DataFrame, file.iter_batches(JOB_TEXTS)):
            shares.write(texts.join(left, on="day", how="anti", maintain_order="left").to_arrow())
    names = stored_names(db)
    jobs = [EmbedJob(path, db.scratch, db.home, place, names) for path in shares.paths]
    for draft in workers(embed_texts, jobs):
        db.adopt("vectors", draft)
    if left.is_empty():
        return None
    run.notes.append(
        f"Themes and search cover the days after {left['day'][0]}. Each run adds earlier ones; "
        f"{left['n'].sum():,} texts are left."
    )
    return left["day"][-1], left["day"][0]


def _masked(texts: pl.DataFrame, names: Names) -> pl.Series:
    return mask_by_topic(texts.with_columns(clean(texts["text"])), names)


def _embedded(texts: pl.DataFrame, names: Names, embedder: Embedder) -> pl.DataFrame:
    packed = embedder.packed(_masked(texts, names))
    rows = texts.select("topic", "day", "text_digest", encoder.to_column(packed))
    return rows.filter(packed.any(axis=1))


def _delete_unused(db: Transaction, first: date, last: date) -> None:
    if not db.parts("vectors", first, last):
        return
    _view_days(db, first, last)
    unused = db.frame(sql.relation("sentiment/unused_vectors"))
    if len(unused):
        listed = "(topic, day, text_digest) in (select (topic, day, text_digest) from unused)"
        db.delete("vectors", listed, since=first, unused=unused)


def _covering(spans: Iterable[Span | None]) -> Span | None:
    days = [day for span in spans for day in span or ()]
    return (min(days), max(days)) if days else None


def _view_days(db: Session, first: date, last: date) -> None:
    """`span_posts` and `span_vectors`, which open only the files of these days."""
    for table in ("posts", "vectors"):
        db.execute(
            f"create or replace temp view span_{table} as from {db.source(table, first, last)} "
            f"where day between '{first}' and '{last}'"
        )
