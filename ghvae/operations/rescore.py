"""Compute everything again from the stored posts: their days, their sentiment, and the scores."""

import logging
from collections.abc import Sequence

import polars as pl

from ghvae.errors import InputError
from ghvae.steps.build import build_tables
from ghvae.steps.ingest.files import warn_of_unread_text
from ghvae.steps.ingest.stage import FROM_COLUMN, ScoreJob, local_day, score_parts
from ghvae.steps.run import Run
from ghvae.steps.score.days import score_days
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

_CHOSEN = "topic in (select unnest($topics::varchar[]))"
# A day is rescored whole or not at all. A stray labelled post without text does not hold it back.
_GONE = f"""
select topic, day from posts where {_CHOSEN} group by all
having count(*) filter (text is null and sentiment is not null) > 0.1 * count(sentiment)
"""


def rescore_posts(run: Run, topics: Sequence[str], scorer: str | None) -> dict[str, str]:
    """Return the topics whose scorer changed, with the new one."""
    with run.home.writing() as db:
        scorers = dict(db.frame("select topic, scorer from topics").iter_rows())
        for topic in topics:
            if topic not in scorers:
                raise InputError(f"There is no topic {topic!r}. `ghvae status` lists the topics.")
        if topics:
            run.check_zone(db)
        else:
            _move_days(db, run.settings.timezone)
        chosen = {"topics": list(topics or scorers)}
        changed = _new_scorers(db, run, {t: scorers[t] for t in chosen["topics"]}, scorer, topics)
        if changed:
            _score_text(db, changed)
        if not topics and not scorer:
            db.state["scorer"] = run.settings.scorer
        days = f"select topic, day from posts where {_CHOSEN} group by all"
        built = f"select topic, day from segments where {_CHOSEN}"
        db.upsert("unbuilt", db.frame(f"{days} union {built}", chosen))
    build_tables(run)
    score_days(run)
    return changed


def _move_days(db: Transaction, timezone: str) -> None:
    if db.state.get("timezone") == timezone:
        return
    for part in db.parts("posts"):
        draft = db.draft()
        posts = pl.scan_parquet(db.folder / part.name, glob=False, hive_partitioning=False)
        posts.with_columns(local_day(timezone)).sink_parquet(draft)
        db.swap("posts", [part], draft)
    db.state["timezone"] = timezone


def _new_scorers(
    db: Transaction, run: Run, scorers: dict[str, str], flag: str | None, named: Sequence[str]
) -> dict[str, str]:
    """The flag moves any topic, though one with labels only by name. The setting moves its own."""
    new = flag or run.settings.scorer

    def moves(old: str) -> bool:
        if flag:
            return bool(named) or not old.startswith(FROM_COLUMN)
        return old == db.state.get("scorer")

    return {topic: new for topic, old in scorers.items() if old != new and moves(old)}


def _score_text(db: Transaction, scorers: dict[str, str]) -> None:
    chosen = {"topics": list(scorers)}
    for row in db.rows(
        f"select topic from posts where {_CHOSEN} group by topic having count(text) = 0", chosen
    ):
        raise InputError(
            f"The topic {row['topic']!r} has no text to score, so nothing was changed. "
            "Name the other topics with --topic."
        )
    gone = frozenset(db.frame(_GONE, chosen).iter_rows())
    parts = db.holding("posts", _CHOSEN, chosen)
    drafts = score_parts([ScoreJob(db.folder / p.name, db.scratch, scorers, gone) for p in parts])
    warn_of_unread_text(db, drafts)
    for part, draft in zip(parts, drafts, strict=True):
        db.swap("posts", [part], draft)
    rows = db.rows(f"from topics where {_CHOSEN}", chosen)
    db.upsert("topics", [row | {"scorer": scorers[row["topic"]]} for row in rows])
    if gone:
        log.warning(
            f"The text of {len(gone):,} days is gone. They keep their scores, "
            "and later days are not compared with them."
        )
