"""The table `vectors`: fill it, read it, and erase from it.

A post finds its vector by its text, so an edited post never gets the old one.
"""

import logging
from collections.abc import Callable, Sequence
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
from ghvae.sentiment.embedding import Embedder, clear_waiting
from ghvae.sentiment.masking import Names, mask_by_topic, stored_names
from ghvae.sentiment.scorer import ROUND_TEXTS
from ghvae.store.manifest import Part
from ghvae.store.parts import PartWriter
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

JOB_TEXTS = 50_000  # for one worker at a time


class Embedded(msgspec.Struct, frozen=True):
    # The parts of `posts` that have their vectors, with the first and last day of each.
    embedded_parts: dict[str, tuple[date, date]] = msgspec.field(default_factory=dict)


@dataclass(frozen=True)
class EmbedJob:
    texts: Path
    scratch: Path
    home: Path
    place: str  # the setting `encoder`
    names: Names


def embed_posts(run: Run, workers: Callable[[Any, Sequence[Any]], list[Any]]) -> None:
    """Give vectors to the posts that lack them. Without the encoder, the run goes on."""
    with run.home.writing() as db:
        done = db.load(Embedded).embedded_parts
        parts = {part.name: part for part in db.parts("posts")}
        if gone := [days for name, days in done.items() if name not in parts]:
            _delete_unused(db, min(first for first, _ in gone), max(last for _, last in gone))
        if run.settings.encoder == OFF or parts.keys() == done.keys():
            return
        try:
            jobs = _jobs(
                db, [parts[name] for name in parts if name not in done], run.settings.encoder
            )
            for draft in workers(embed_texts, jobs):
                db.adopt("vectors", draft)
        except NoEncoderError as error:
            log.warning("Themes and search wait for the encoder. %s", error)
            return
        db.save(Embedded({name: _days([part]) for name, part in parts.items()}))
        db.commit()
        clear_waiting(db.home)


def embed_texts(jobs: Sequence[EmbedJob]) -> list[Path]:
    """Write each job's rows of `vectors`."""
    if not jobs:
        return []
    embedder, drafts = Embedder(jobs[0].place, jobs[0].home), []
    total = sum(pq.read_metadata(job.texts).num_rows for job in jobs)
    with progress("Embedding text", total) as advance:
        for job in jobs:
            with PartWriter(job.scratch) as output:
                for texts in pl.read_parquet(job.texts, glob=False).iter_slices(ROUND_TEXTS):
                    output.write(_embedded(texts, job.names, embedder).to_arrow())
                    advance(len(texts))
            drafts += output.paths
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


def embed_again(db: Transaction, topics: Sequence[str]) -> None:
    """Have the next step replace these topics' vectors, as it must when their names change."""
    _delete_unused(db, date.min, date.max)
    db.delete("vectors", "topic in (select unnest(?::varchar[]))", [list(topics)])
    db.save(Embedded())


def _jobs(db: Transaction, parts: Sequence[Part], place: str) -> list[EmbedJob]:
    if not parts:
        return []
    _view_days(db, *_days(parts))
    db.execute(f"create or replace temp view new_posts as from {db.scan('posts', parts)}")
    if not db.rows("from new_posts where text is not null limit 1"):
        return []
    encoder_folder(place)  # before the work of finding the texts
    missing = db.write(sql.relation("sentiment/without_vectors"))
    with pq.ParquetFile(missing) as file, PartWriter(db.scratch, JOB_TEXTS) as shares:
        for batch in file.iter_batches(JOB_TEXTS):
            shares.write(pl.DataFrame(batch).to_arrow())
    names = stored_names(db)
    return [EmbedJob(path, db.scratch, db.home, place, names) for path in shares.paths]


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


def _days(parts: Sequence[Part]) -> tuple[date, date]:
    return (
        min(part.first_day or date.min for part in parts),
        max(part.last_day or date.max for part in parts),
    )


def _view_days(db: Session, first: date, last: date) -> None:
    """`span_posts` and `span_vectors`, which open only the files of these days."""
    for table in ("posts", "vectors"):
        db.execute(
            f"create or replace temp view span_{table} as from {db.source(table, first, last)} "
            f"where day between '{first}' and '{last}'"
        )
