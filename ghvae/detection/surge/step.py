"""The verdict on every hour up to now, and the surges of the whole topic that it finds."""

from collections.abc import Iterator
from datetime import date, timedelta

import polars as pl

from ghvae import sql
from ghvae.detection import budget
from ghvae.detection.breakout import step as breakout
from ghvae.detection.breakout.reading import Reader
from ghvae.detection.surge import clock, counts
from ghvae.detection.surge import findings as surges
from ghvae.detection.surge.hours import HISTORY_DAYS, RECENT_DAYS, Inputs, judge_hours
from ghvae.progress import progress
from ghvae.run import Run
from ghvae.store.transaction import Transaction

DAYS_AT_ONCE = 50_000  # of all topics together; each array of their hours is 10 MB
LIVE_DAYS = 7  # a home whose posts end before that is history, and has no today

_UNUSUAL = """
select topic, day from marked_days where not learn
union select topic, day from {segments} where incomplete or frozen
"""
_UNLESS_KEPT = """
from new anti join (from kept semi join surge_days using (topic, day)) using (topic, day)
order by day
"""


def plan(run: Run, db: Transaction) -> pl.DataFrame:
    """Every topic, with the days whose hours are to be judged: from `start` to `through`."""
    params = {"today": run.today, "live_days": LIVE_DAYS}
    return db.frame(sql.relation("detection/surge/plan"), params)


def score(run: Run, db: Transaction, topics: pl.DataFrame) -> None:
    """Write `surge_days`, `breakout_days` and `drift_hours`. `topics` is the plan."""
    standing = "from plan where plan.topic = {0}.topic and day >= first_day and day < start"
    for table in ("surge_days", "breakout_days"):
        stale = f"not exists ({standing.format(table)})"
        db.delete(table, f"{stale} and (topic, day) not in (from kept)", plan=topics)
    db.delete(
        "drift_hours",
        f"not exists ({standing.format('drift_hours')} and day > through - {RECENT_DAYS})",
        plan=topics,
    )
    due = topics.filter(pl.col("start") <= pl.col("through"))
    with progress("Judging hours", len(due)) as advance:
        for group in _groups(due):
            _score_group(run, db, group)
            advance(len(group))


def _score_group(run: Run, db: Transaction, topics: pl.DataFrame) -> None:
    zone, rate = run.settings.timezone, budget.surge_rate(run.settings.alarms_per_year)
    inputs = _inputs(db, topics, zone)
    reader = Reader(db, topics, inputs.earlier, inputs.hours)
    judged = judge_hours(inputs, breakout.score_text(db, reader), zone, run.started_at, rate)
    breakouts = breakout.track(db, reader, judged.groups)
    db.append("breakout_days", _UNLESS_KEPT, new=breakouts)
    db.append("surge_days", _UNLESS_KEPT, new=_attributed(judged.days, breakouts))
    db.append("drift_hours", "from new", new=judged.hours)


def _attributed(days: pl.DataFrame, breakouts: pl.DataFrame) -> pl.DataFrame:
    """An alarm that belongs to no breakout is the whole topic's."""
    explained = breakouts.drop_nulls("alarmed_at").select("topic", "day", explained=True).unique()
    unexplained = pl.col("alarmed_at").is_not_null() & pl.col("explained").is_null()
    return days.join(explained, on=["topic", "day"], how="left").with_columns(
        by_counts=pl.col("by_counts") | unexplained
    )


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
    return Inputs(
        topics,
        hours,
        stored(
            "hourly_posts, hourly_negative, n_posts, n_undated, n_undated_negative, n_scored",
            counts.LOOKBACK_DAYS,
        ),
        stored("count_peak, text_peak, dispersion, n_comparable, n_copies", HISTORY_DAYS),
        db.frame(_UNUSUAL.format(segments=segments)),
    )
