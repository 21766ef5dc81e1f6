"""The verdict on every hour up to now, and the surges of the whole topic that it finds."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import partial

import polars as pl

from ghvae import sql
from ghvae.detection import budget
from ghvae.detection.breakout import step as breakout
from ghvae.detection.breakout.reading import Reader
from ghvae.detection.stale import delete_stale, note_kept, stale
from ghvae.detection.surge import clock, counts
from ghvae.detection.surge import findings as surges
from ghvae.detection.surge.hours import HISTORY_DAYS, RECENT_DAYS, Inputs, judge_hours
from ghvae.progress import progress
from ghvae.run import Run
from ghvae.store.shares import by_topic
from ghvae.store.transaction import Transaction
from ghvae.workers import Workers

DAYS_AT_ONCE = 50_000  # of all topics together; each array of their hours is 10 MB
LIVE_DAYS = 7  # a home whose posts end before that is history, and has no today


def plan(run: Run, db: Transaction) -> pl.DataFrame:
    """Every topic, with the days whose hours are to be judged: from `start` to `through`."""
    params = {"today": run.today, "live_days": LIVE_DAYS}
    return db.frame(sql.relation("detection/surge/plan"), params)


def score(run: Run, db: Transaction, topics: pl.DataFrame, workers: Workers) -> None:
    """Write `surge_days`, `breakout_days` and `drift_hours`. `topics` is the plan."""
    delete_stale(db, "surge_days", topics)
    db.delete("breakout_days", stale("breakout_days"), plan=topics.with_columns(start="text_start"))
    recent = topics.with_columns(
        first_day=pl.max_horizontal("first_day", pl.col("through") - timedelta(RECENT_DAYS - 1))
    )
    db.delete("drift_hours", stale("drift_hours"), plan=recent)
    due = topics.filter(pl.col("start") <= pl.col("through"))
    rate = budget.surge_rate(run.settings.alarms_per_year)
    work = partial(_score_topics, zone=run.settings.timezone, now=run.started_at, rate=rate)
    by_topic(db, workers, work, due)


def _score_topics(
    db: Transaction, due: pl.DataFrame, zone: str, now: datetime, rate: float
) -> None:
    note_kept(db)
    with progress("Judging hours", len(due)) as advance:
        for topics in _groups(due):
            inputs, text_plan = _inputs(db, topics, zone), topics.with_columns(start="text_start")
            reader = Reader(db, text_plan, inputs.earlier, inputs.hours)
            judged = judge_hours(inputs, breakout.score_text(reader), zone, now, rate)
            db.append("breakout_days", "from new", new=breakout.track(db, reader, judged.groups))
            db.append("surge_days", sql.relation("detection/surge/days"), judged=judged.days)
            db.append("drift_hours", "from new", new=judged.hours)
            advance(len(topics))


def findings(db: Transaction, reach: pl.DataFrame) -> pl.DataFrame:
    """The surges that began on or after each topic's day in `reach`."""
    first: date = reach["reach"].min()  # type: ignore[assignment]
    db.execute(f"create or replace temp view recent_days as from {db.source('surge_days', first)}")
    after = surges.LONGEST_DAYS + surges.CALM_DAYS
    return surges.find_surges(
        db.frame(
            sql.relation("detection/surge/days_near_alarms"), {"days_after": after}, reach=reach
        )
    )


def _groups(due: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Topics with spans of like length, so that little of a grid is padding."""
    first = pl.max_horizontal("first_day", pl.col("start") - timedelta(counts.LOOKBACK_DAYS))
    left = due.with_columns(days=(pl.col("through") - first).dt.total_days() + 1).sort(
        "days", "topic", descending=True
    )
    while not left.is_empty():
        size = max(DAYS_AT_ONCE // left["days"][0], 1)
        yield left.head(size)
        left = left.slice(size)


def _inputs(db: Transaction, topics: pl.DataFrame, zone: str) -> Inputs:
    start: date = topics["start"].min()  # type: ignore[assignment]
    through: date = topics["through"].max()  # type: ignore[assignment]

    def stored(columns: str, days: int) -> pl.DataFrame:
        return db.frame(
            f"select topic, day, {columns} from {db.source('surge_days', start - timedelta(days))} "
            f"join plan using (topic) where day >= start - {days} and day < start",
            plan=topics,
        )

    for view, table in (("recent_posts", "posts"), ("recent_themes", "post_themes")):
        rows = f"from {db.source(table, start, through)} where day >= '{start}'"
        db.execute(f"create or replace temp view {view} as {rows}")
    hours = db.frame(
        sql.relation("detection/surge/counts"),
        {"negative_below": counts.NEGATIVE_BELOW},
        plan=topics,
        quarters=clock.quarters(start, through, zone),
    )
    segments = db.source("segments", start - timedelta(HISTORY_DAYS))
    db.execute(f"create or replace temp view recent_segments as from {segments}")
    return Inputs(
        topics,
        hours,
        stored(
            "hourly_posts, hourly_negative, n_posts, n_undated, n_undated_negative, n_scored",
            counts.LOOKBACK_DAYS,
        ),
        stored("count_peak, text_peak, dispersion, n_comparable, n_copies", HISTORY_DAYS),
        db.frame(sql.relation("detection/surge/unusual_days")),
    )
