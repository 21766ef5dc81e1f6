"""The mood as a signal: its verdict on each closed day, and the changes that it finds."""

from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Any

import polars as pl

from ghvae import sql
from ghvae.detection.mood import champions
from ghvae.detection.mood.calendar import CALENDAR_DAYS
from ghvae.detection.mood.discovery import with_q_values
from ghvae.detection.mood.events import find_events
from ghvae.detection.stale import delete_stale, note_kept
from ghvae.detection.surge.clock import end_of
from ghvae.model.arrays import LOOKBACK_DAYS, MEMORY_DAYS
from ghvae.progress import progress
from ghvae.run import Run
from ghvae.store.home import Home
from ghvae.store.shares import by_topic
from ghvae.store.transaction import Transaction
from ghvae.workers import Workers

ROWS_AT_ONCE = 100_000
OPTIONS = ("false_alarm_rate", "min_posts", "holidays")  # the settings that `score_moods` takes


def score(run: Run, db: Transaction, plan: pl.DataFrame, workers: Workers) -> int:
    """Write `drift_scores` and `drift_latents`, for each topic from its `start`; count the rows."""
    for table in ("drift_scores", "drift_latents"):
        delete_stale(db, table, plan)
    due = plan.filter(pl.col("start") <= pl.col("built_through"))
    options = {name: getattr(run.settings, name) for name in OPTIONS}
    work = partial(_score_topics, zone=run.settings.timezone, options=options)
    if rows := sum(by_topic(db, workers, work, due)):
        _update_q_values(db, due["start"][0])
    return rows


def _score_topics(db: Transaction, due: pl.DataFrame, zone: str, options: dict[str, Any]) -> int:
    note_kept(db)
    days = (pl.col("built_through") - pl.col("start")).dt.total_days() + 1
    groups = due.with_columns(group=(days + LOOKBACK_DAYS).cum_sum() // ROWS_AT_ONCE)
    rows = 0
    for topics in groups.partition_by("group"):
        scores = _moods(db, topics, options).with_columns(
            scored_at=datetime.now(UTC),
            drifted_at=pl.when(status="drift").then(end_of(pl.col("day"), zone)),
        )
        recent = db.source("surge_days", topics["start"][0])
        db.execute(f"create or replace temp view recent_days as from {recent}")
        rows += db.append("drift_scores", sql.relation("detection/scores"), moods=scores)
    return rows


def _moods(db: Transaction, topics: pl.DataFrame, options: dict[str, Any]) -> pl.DataFrame:
    """The mood's columns of drift_scores, for each topic from its `start`."""
    from ghvae.detection.mood.rows import RESUMED_FROM
    from ghvae.detection.mood.scoring import score_moods

    start: date = topics["start"][0]
    not_kept = "(topic, day) not in (select (topic, day) from kept)"

    def read(
        table: str, days_before: int, columns: str = "own.*", where: str = "true"
    ) -> pl.DataFrame:
        since = start - timedelta(days_before)
        return db.frame(
            f"select {columns} from {db.source(table, since)} as own join plan using (topic) "
            f"where day >= $since and day >= start - {days_before} and {where}",
            {"since": since},
            plan=topics,
        )

    windows = read("windows", 0, "topic, day, members")
    with progress("Scoring days", windows["day"].n_unique()) as advance:
        scores, latents = score_moods(
            read("segments", LOOKBACK_DAYS + CALENDAR_DAYS),
            windows,
            read("drift_scores", MEMORY_DAYS, ", ".join(RESUMED_FROM), not_kept),
            champions.in_force(Home(db.home), db, start),
            marked_days=read("marked_days", MEMORY_DAYS),
            on_day=advance,
            **options,
        )
    db.append("drift_latents", f"from new where {not_kept}", new=latents)
    return scores


def _update_q_values(db: Transaction, since: date) -> None:
    """A q-value rests on all of a day's topics, which are not always scored together."""
    stored = db.frame(
        f"select topic, day, p_value, q_value from {db.source('drift_scores', since)} "
        "where day >= $since",
        {"since": since},
    )
    fresh = with_q_values(stored).filter(pl.col("q_value").ne_missing(stored["q_value"]))
    if not fresh.is_empty():
        fresh = fresh.select(own_topic="topic", own_day="day", fresh="q_value")
        same = "from changed where own_topic = topic and own_day = day"
        db.update(
            "drift_scores", {"q_value": f"(select fresh {same})"}, f"exists ({same})", changed=fresh
        )


def findings(db: Transaction, reach: pl.DataFrame) -> pl.DataFrame:
    """The changes that were detected on or after each topic's day in `reach`."""
    since: date = min(reach["reach"])
    episodes = db.frame(
        "select topic, day, episode, episode_state, p_value "
        f"from {db.source('drift_scores', since)} "
        "join reach using (topic) where episode >= reach.reach",
        reach=reach,
    )
    return find_events(episodes)
