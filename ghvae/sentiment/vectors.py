"""The table `vectors`: fill it, read it, and erase from it.

A post finds its vector by its text, so an edited post never gets the old one.
"""

import logging
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pyarrow.parquet as pq

from ghvae import sql
from ghvae.config import Settings
from ghvae.progress import progress
from ghvae.run import Run
from ghvae.sentiment import encoder
from ghvae.sentiment.cleaning import clean
from ghvae.sentiment.download import OFF, NoEncoderError, encoder_folder
from ghvae.sentiment.embedding import Embedder, clear_waiting, is_waiting
from ghvae.sentiment.masking import Names, mask_by_topic, stored_names
from ghvae.sentiment.scorer import ROUND_TEXTS
from ghvae.store.parts import PartWriter
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction
from ghvae.workers import Workers

log = logging.getLogger(__name__)

JOB_TEXTS = 10_000  # for one worker at a time
SAMPLE = 1 / 3  # of the setting `max_embedded_texts`: the texts that are embedded beyond it

Span = tuple[date, date]  # a first and a last day


class Embedded(msgspec.Struct, frozen=True):
    embedded_parts: dict[str, Span] = msgspec.field(default_factory=dict)  # of `posts`
    embedding_backlog: Span | None = None  # the days that may still lack vectors


@dataclass(frozen=True)
class EmbedJob:
    texts: Path
    scratch: Path
    home: Path
    place: str  # the setting `encoder`
    names: Names


def sample_size(settings: Settings) -> int:
    return round(SAMPLE * settings.max_embedded_texts)


def embed_posts(run: Run, workers: Workers) -> None:
    """Give vectors to the posts that lack them, or to a fair sample where they are too many.

    A backlog, as after an upgrade, must not hold up alerts or a command. So it waits for the daily
    runs, which each take a part. Without the encoder, the run goes on.
    """
    has_time = run.flow in ("daily", "build", "monitor")
    is_due = has_time or run.flow == "ingest" or is_waiting(run.home.path)
    with run.home.writing() as db:
        last = db.load(Embedded)
        parts = {
            p.name: (p.first_day or date.min, p.last_day or date.max) for p in db.parts("posts")
        }
        if gone := _covering(
            days for name, days in last.embedded_parts.items() if name not in parts
        ):
            _delete_unused(db, *gone)
            db.delete("fast_scorers", "topic not in (select topic from topics)")
        new = _covering(days for name, days in parts.items() if name not in last.embedded_parts)
        backlog = _covering([new, last.embedding_backlog])
        if (days := backlog if has_time else new) and is_due and run.settings.encoder != OFF:
            try:
                left = _embed_days(db, run, workers, days, new[0] if new else date.max)
                backlog = left if has_time else last.embedding_backlog
            except NoEncoderError as error:
                log.warning("Themes and search wait for the encoder. %s", error)
        db.save(Embedded(parts, backlog))
    if days:  # a poll spares what a killed backfill has left
        clear_waiting(run.home.path, since=None if has_time else run.started_at)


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


def _embed_days(
    db: Transaction, run: Run, workers: Workers, days: Span, new_from: date
) -> Span | None:
    """Of the days before `new_from`, only the latest are taken. Return those that are left."""
    _view_days(db, *days)
    if not db.rows("from span_posts where text is not null limit 1"):
        return None
    limits = {"most": run.settings.max_embedded_texts, "sample": sample_size(run.settings)}
    grown = db.frame(sql.relation("sentiment/text_days"), limits)
    db.upsert("text_days", grown)
    _tell_of_samples(run, grown.filter(pl.col("share") < 1))
    missing = db.write(sql.relation("sentiment/without_vectors"))
    earlier = pl.scan_parquet(missing, glob=False).filter(pl.col("day") < new_from)
    counts = earlier.group_by("day").len().sort("day", descending=True).collect()
    left = counts.filter(pl.col("len").cum_sum() - pl.col("len") >= limits["most"])
    with pq.ParquetFile(missing) as file, PartWriter(db.scratch, JOB_TEXTS) as shares:
        for texts in map(pl.DataFrame, file.iter_batches(JOB_TEXTS)):
            shares.write(texts.join(left, on="day", how="anti", maintain_order="left").to_arrow())
    if shares.paths:
        place, names = run.settings.encoder, stored_names(db)
        encoder_folder(place)  # here, so that no worker fails for the lack of it
        jobs = [EmbedJob(path, db.scratch, db.home, place, names) for path in shares.paths]
        for draft in workers(embed_texts, jobs):
            db.adopt("vectors", draft)
    if left.is_empty():
        return None
    run.notes.append(
        f"Themes and search cover the days after {left['day'][0]}. Each daily run adds earlier "
        f"ones; {left['len'].sum():,} texts are left."
    )
    return left["day"][-1], left["day"][0]


def _tell_of_samples(run: Run, sampled: pl.DataFrame) -> None:
    for (topic,), own in sampled.group_by("topic", maintain_order=True):
        share = np.average(own["share"].to_numpy(), weights=own["n_texts"].to_numpy())
        run.notes.append(
            f"{topic} has too many texts to embed whole. From {own['day'].min()!s} to "
            f"{own['day'].max()!s}, themes and search by meaning use a fair sample of {share:.1%}."
        )


def _masked(texts: pl.DataFrame, names: Names) -> pl.Series:
    return mask_by_topic(texts.with_columns(clean(texts["text"])), names)


def _embedded(texts: pl.DataFrame, names: Names, embedder: Embedder) -> pl.DataFrame:
    packed = embedder.packed(_masked(texts, names))
    rows = texts.select("topic", "day", "text_digest", encoder.to_column(packed))
    return rows[np.flatnonzero(packed.any(axis=1))]


def _delete_unused(db: Transaction, first: date, last: date) -> None:
    if not db.parts("vectors", first, last):
        return
    _view_days(db, first, last)
    emptied = db.frame(sql.relation("sentiment/emptied_days"), {"first": first, "last": last})
    if len(emptied):
        db.delete("text_days", "(topic, day) in (select (topic, day) from gone)", gone=emptied)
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
