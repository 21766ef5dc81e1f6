"""Compute everything again from the stored posts: their days, their sentiment, and the scores."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path

import polars as pl

from ghvae import sql
from ghvae.config import Settings
from ghvae.errors import InputError
from ghvae.ingest.stage import local_day
from ghvae.ingest.topic_scoring import Followed
from ghvae.names import unknown
from ghvae.readers.topic_scale import TopicScale
from ghvae.run import Run
from ghvae.sentiment import vectors
from ghvae.sentiment.masking import Names, renewed_names, store_names, stored_names
from ghvae.sentiment.scorers import FROM_COLUMN, MULTILINGUAL, Scoring, choose, newest
from ghvae.sentiment.step import batches, score_jobs, score_parts, stored_scorings, with_column
from ghvae.sentiment.unread import warn_of_unread_text
from ghvae.store.judged_days import note_judged_days
from ghvae.store.parts import PartWriter
from ghvae.store.session import Days, Session, scan
from ghvae.store.transaction import Transaction
from ghvae.workers import Workers, locally

log = logging.getLogger(__name__)

_CHOSEN = "topic in (select unnest($topics::varchar[]))"


@dataclass(frozen=True)
class Plan:
    """What a rescore touches."""

    sizes: pl.DataFrame  # a row a topic whose results are worked out again
    changes: dict[str, tuple[Scoring, Scoring]]  # old and new, where the text is scored again
    names: Names  # to mask, where those change
    without_text: frozenset[tuple[str, date]]  # topics and days that have to keep their scores


def plan_rescore(
    db: Session, home: Path, settings: Settings, topics: Sequence[str], scorer: str | None
) -> Plan:
    current = stored_scorings(db)
    for topic in topics:
        if topic not in current:
            raise unknown("topic", topic, current)
    sizes = db.frame(sql.relation("sentiment/topic_sizes"), {"topics": list(topics or current)})
    find = cache(lambda name, is_new: (choose if is_new else newest)(name, home))
    followed, wanted = db.load(Followed).scorer, {}
    for topic, n_texts in sizes.select("topic", "texts").iter_rows():
        old = current[topic].name
        # The flag moves any topic, though one with labels only by name. The setting moves its own.
        if scorer and (topics or not old.startswith(FROM_COLUMN)):
            name = scorer
        else:
            name = settings.scorer if old == followed else old
        if name != old and not n_texts and (scorer or topics):
            raise InputError(
                f"The topic {topic!r} has no text to score, so nothing was changed. "
                "Name the other topics with --topic."
            )
        if n_texts and not name.startswith(FROM_COLUMN):
            wanted[topic] = find(name, name != old)

    gone = db.frame(sql.relation("sentiment/days_without_text"), {"topics": list(wanted)})
    masked, renewed = stored_names(db), renewed_names(db, wanted, settings)
    renamed = {topic for topic in wanted if renewed[topic] != masked.get(topic)}
    # Days without text are set apart by their scorer and version, which new names do not change.
    # A fast scorer is taught again only on request.
    same = {t for t in wanted if wanted[t] in (current[t], None if scorer else current[t].teacher)}
    changed = wanted.keys() - same | renamed - set(gone["topic"])
    return Plan(
        sizes,
        {topic: (current[topic], wanted[topic]) for topic in sorted(changed)},
        {topic: renewed[topic] for topic in renamed & changed},
        frozenset((topic, day) for topic, day in gone.iter_rows() if topic in changed),
    )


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
            plan = _score_text(db, run, plan)
        if not topics and not scorer:
            db.save(Followed(run.settings.scorer))
        _build_again(db, plan.sizes["topic"].to_list())
    return plan


def speed_up_large_topics(
    db: Transaction, run: Run, unscored: Mapping[Path, Sequence[str]], workers: Workers
) -> None:
    """Move the topics that these parts make too large to a fast scorer, with their history."""
    scorings = stored_scorings(db) if unscored else {}
    scorings = {topic: scorings[topic] for topics in unscored.values() for topic in topics}
    if not (fast := _fast_scorings(db, run, scorings, f"from {scan(unscored)}", workers)):
        return
    note_judged_days(db)
    gone = db.frame(sql.relation("sentiment/days_without_text"), {"topics": list(fast)})
    _apply(db, run.settings, fast, frozenset(gone.iter_rows()), workers)
    _build_again(db, list(fast))


def _fast_scorings(
    db: Transaction, run: Run, scorings: dict[str, Scoring], unscored: str, workers: Workers
) -> dict[str, Scoring]:
    """For the topics that are too large for the encoder. `unscored` selects the posts to embed."""
    topics = [topic for topic in scorings if scorings[topic] == newest(MULTILINGUAL, None)]
    if not topics:
        return {}
    db.execute(f"create or replace temp view unscored as {unscored}")
    most = run.settings.max_embedded_texts
    found = db.frame(sql.relation("sentiment/large_topics"), {"topics": topics, "most": most})
    if not (large := found["topic"].to_list()):
        return {}
    from ghvae.sentiment.multilingual.fast import teach_topics

    log.warning(
        f"Too large to embed whole, with over {most:,} texts at once or on one day: "
        f"{', '.join(large)}. The encoder teaches each a fast scorer, for its old and new posts."
    )
    return teach_topics(db, run.settings, large, workers)


def _build_again(db: Transaction, topics: list[str]) -> None:
    days = f"select topic, day from posts where {_CHOSEN} group by all"
    built = f"select topic, day from segments where {_CHOSEN}"
    db.upsert("unbuilt", db.frame(f"{days} union {built}", {"topics": topics}))


def _move_days(db: Transaction, timezone: str) -> None:
    if db.load(Days).timezone == timezone:
        return
    vectors.reuse_stored(db, list(stored_scorings(db)))
    for part in db.parts("posts"):
        with PartWriter(db.scratch) as output:
            for posts in batches(db.folder / part.name):
                days = pl.DataFrame(posts.select(["created_at"])).select(local_day(timezone))
                output.write(with_column(posts, days.to_series()))
        db.swap("posts", [part], output.paths[0])
    db.save(Days(timezone))


def _score_text(db: Transaction, run: Run, plan: Plan) -> Plan:
    """Return the plan as it was carried out, with the fast scorers."""
    scorings = {topic: new for topic, (_, new) in plan.changes.items()}
    vectors.reuse_stored(db, list(scorings))
    if plan.names:
        store_names(db, plan.names, run.settings)
    fast = _fast_scorings(db, run, scorings, sql.relation("sentiment/unembedded"), locally)
    if plan.names:
        vectors.delete_vectors(db, list(plan.names))
    if no_longer := [t for t, (old, _) in plan.changes.items() if old.teacher and t not in fast]:
        for table in ("fast_scorers", "text_days"):  # the samples are drawn anew
            db.delete(table, _CHOSEN, {"topics": no_longer})
    scorings |= fast
    _apply(db, run.settings, scorings, plan.without_text, locally)
    return replace(plan, changes={t: (plan.changes[t][0], new) for t, new in scorings.items()})


def _apply(
    db: Transaction,
    settings: Settings,
    scorings: dict[str, Scoring],
    without_text: frozenset[tuple[str, date]],
    workers: Workers,
) -> None:
    chosen = {"topics": list(scorings)}
    rows = db.rows(f"from topics where {_CHOSEN}", chosen)
    for row in rows:
        row["scorer"], row["scorer_version"] = scorings[row["topic"]]
        row["scale"] = str(TopicScale.parse(row["scale"])._replace(kind="text", range=None))
    db.upsert("topics", rows)
    parts = db.holding("posts", _CHOSEN, chosen)
    unscored = {db.folder / part.name: list(scorings) for part in parts}
    drafts = workers(score_parts, score_jobs(db, unscored, settings.encoder, without_text))
    warn_of_unread_text(db, drafts, scorings)
    for part, draft in zip(parts, drafts, strict=True):
        db.swap("posts", [part], draft)
    if without_text:
        log.warning(
            f"The text of {len(without_text):,} days is gone. They keep their scores, "
            "and later days are not compared with them."
        )
