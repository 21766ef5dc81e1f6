"""Compute everything again from the stored posts: their days, their sentiment, and the scores."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

import polars as pl

from ghvae.config import Settings
from ghvae.errors import InputError
from ghvae.ingest.stage import local_day
from ghvae.ingest.topic_scoring import kept_scales
from ghvae.names import unknown
from ghvae.run import Run
from ghvae.sentiment.language import languages
from ghvae.sentiment.scorers import FROM_COLUMN, Scoring, newest
from ghvae.sentiment.step import ScoreJob, batches, score_parts, warn_of_unread_text, with_column
from ghvae.store.judged_days import note_judged_days
from ghvae.store.manifest import Part
from ghvae.store.parts import PartWriter
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

_CHOSEN = "topic in (select unnest($topics::varchar[]))"
# A day is rescored whole or not at all. A stray labelled post without text does not hold it back.
_GONE = f"""
select topic, day from posts where {_CHOSEN} group by all
having count(*) filter (text is null and sentiment is not null) > 0.1 * count(sentiment)
"""
_SIZES = f"""
select topic, count(*) as posts, count(distinct day) as days, count(text) as texts
from posts where {_CHOSEN} group by topic order by topic
"""


@dataclass(frozen=True)
class Plan:
    """What a rescore touches."""

    sizes: pl.DataFrame  # a row a topic whose results are worked out again
    changes: dict[str, tuple[Scoring, Scoring]]  # old and new, where the text is scored again


def plan_rescore(
    db: Session, home: Path, settings: Settings, topics: Sequence[str], scorer: str | None
) -> Plan:
    rows = db.frame("select topic, scorer, scorer_version from topics").iter_rows()
    current = {topic: Scoring(name, version) for topic, name, version in rows}
    for topic in topics:
        if topic not in current:
            raise unknown("topic", topic, current)
    sizes = db.frame(_SIZES, {"topics": list(topics or current)})
    newest_of = cache(lambda name: newest(name, home))
    changes = {}
    for topic, n_texts in sizes.select("topic", "texts").iter_rows():
        old = current[topic]
        # The flag moves any topic, though one with labels only by name. The setting moves its own.
        if scorer and (topics or not old.name.startswith(FROM_COLUMN)):
            name = scorer
        else:
            name = settings.scorer if old.name == db.state.get("scorer") else old.name
        if name != old.name and not n_texts:
            raise InputError(
                f"The topic {topic!r} has no text to score, so nothing was changed. "
                "Name the other topics with --topic."
            )
        if n_texts and not name.startswith(FROM_COLUMN) and newest_of(name) != old:
            changes[topic] = (old, newest_of(name))
    return Plan(sizes, changes)


def days_without_text(db: Session, plan: Plan) -> frozenset[tuple[str, date]]:
    """The topics and days that cannot be scored again, and so keep their scores."""
    return frozenset(db.frame(_GONE, {"topics": list(plan.changes)}).iter_rows())


def rescore_posts(run: Run, topics: Sequence[str], scorer: str | None) -> Plan:
    """Bring topics to the newest version of their scorer, or to another."""
    with run.home.writing() as db:
        note_judged_days(db)
        plan = plan_rescore(db, run.home.path, run.settings, topics, scorer)
        if topics:
            run.check_zone(db)
        else:
            _move_days(db, run.settings.timezone)
        if plan.changes:
            _score_text(db, plan)
        if not topics and not scorer:
            db.state["scorer"] = run.settings.scorer
        _tell_languages(db)
        days = f"select topic, day from posts where {_CHOSEN} group by all"
        built = f"select topic, day from segments where {_CHOSEN}"
        chosen = {"topics": plan.sizes["topic"].to_list()}
        db.upsert("unbuilt", db.frame(f"{days} union {built}", chosen))
    return plan


def _move_days(db: Transaction, timezone: str) -> None:
    if db.state.get("timezone") == timezone:
        return
    for part in db.parts("posts"):
        _derive(db, part, "created_at", local_day(timezone))
    db.state["timezone"] = timezone


def _tell_languages(db: Transaction) -> None:
    """The first release stored none, and its posts have no import."""
    if db.state.get("languages_told"):
        return
    told = pl.col("text").map_batches(languages, pl.String).alias("language")
    for part in db.holding("posts", "import_id is null and language is null and text is not null"):
        _derive(db, part, "text", told)
    db.state["languages_told"] = True


def _derive(db: Transaction, part: Part, source: str, column: pl.Expr) -> None:
    """Write a part of `posts` again, with one column worked out from another."""
    with PartWriter(db.scratch) as output:
        for posts in batches(db.folder / part.name):
            values = pl.DataFrame(posts.select([source])).select(column)
            output.write(with_column(posts, values.to_series()))
    db.swap("posts", [part], output.paths[0])


def _score_text(db: Transaction, plan: Plan) -> None:
    scorings = {topic: new for topic, (_, new) in plan.changes.items()}
    chosen = {"topics": list(scorings)}
    gone = days_without_text(db, plan)
    parts = db.holding("posts", _CHOSEN, chosen)
    drafts = score_parts(
        [ScoreJob(db.folder / part.name, db.scratch, db.home, scorings, gone) for part in parts]
    )
    warn_of_unread_text(db, drafts, scorings)
    for part, draft in zip(parts, drafts, strict=True):
        db.swap("posts", [part], draft)
    rows = db.rows(f"from topics where {_CHOSEN}", chosen)
    for row in rows:
        row["scorer"], row["scorer_version"] = scorings[row["topic"]]
    db.upsert("topics", rows)
    scales = kept_scales(db)  # which follow the new scorers
    db.upsert("topics", [row | {"scale": scales[row["topic"]]} for row in rows])
    if gone:
        log.warning(
            f"The text of {len(gone):,} days is gone. They keep their scores, "
            "and later days are not compared with them."
        )
