"""Surges as a signal: the verdict on every hour up to now, and the surges that it finds."""

from collections.abc import Iterator
from datetime import date, timedelta

import polars as pl

from ghvae import sql
from ghvae.detection import budget
from ghvae.detection.surge import clock, counts, terms
from ghvae.detection.surge import findings as surges
from ghvae.detection.surge.walk import HISTORY_DAYS, RECENT_DAYS, Inputs, walk
from ghvae.evidence.words import post_terms
from ghvae.progress import progress
from ghvae.run import Run
from ghvae.store.transaction import Transaction

DAYS_AT_ONCE = 50_000  # of all topics together; each array of their hours is 10 MB
LIVE_DAYS = 7  # a home whose posts end before that is history, and has no today

_UNUSUAL = """
select topic, day from marked_days where not learn
union select topic, day from {segments} where incomplete or frozen
"""


def plan(run: Run, db: Transaction) -> pl.DataFrame:
    """Every topic, with the days whose hours are to be judged: from `start` to `through`."""
    topics = db.frame(
        sql.relation("detection/surge/plan"), {"today": run.today, "live_days": LIVE_DAYS}
    )
    if run.flow == "rescore":
        return topics.with_columns(silent_through=pl.lit(None, pl.Date))
    return topics


def score(run: Run, db: Transaction, topics: pl.DataFrame) -> None:
    """Write `surge_days` and `drift_hours`. `topics` is the plan."""
    standing = "from plan where plan.topic = {0}.topic and day >= first_day and day < start"
    db.delete(
        "surge_days",
        f"not exists ({standing.format('surge_days')}) "
        "and (topic, day) not in (select (topic, day) from kept)",
        plan=topics,
    )
    db.delete(
        "drift_hours",
        f"not exists ({standing.format('drift_hours')} and day > through - {RECENT_DAYS})",
        plan=topics,
    )
    due = topics.filter(pl.col("start") <= pl.col("through"))
    rate = budget.surge_rate(run.settings.alarms_per_year)
    zone = run.settings.timezone
    with progress("Judging hours", len(due)) as advance:
        for group in _groups(due):
            days, hours = walk(_inputs(db, group, zone), zone, run.started_at, rate)
            silent = (pl.col("day") <= pl.col("silent_through")).fill_null(False)
            days = days.join(group.select("topic", "silent_through"), on="topic").with_columns(
                silent=silent, alarmed_at=pl.when(~silent).then("alarmed_at")
            )
            db.append(
                "surge_days",
                "from new anti join (from kept semi join surge_days using (topic, day)) "
                "using (topic, day) order by day",
                new=days,
            )
            db.append("drift_hours", "from new", new=hours)
            advance(len(group))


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

    def of_posts(name: str, first: date, **params: object) -> pl.DataFrame:
        posts = f"from {db.source('posts', first, through)} where day >= '{first}'"
        db.execute(f"create or replace temp view recent_posts as {posts}")
        return db.frame(
            sql.relation(name),
            {"negative_below": counts.NEGATIVE_BELOW, **params},
            plan=topics,
            quarters=clock.quarters(first, through, zone),
        )

    hours = of_posts("detection/surge/counts", start)
    bursts = terms.NO_BURSTS
    if hours["n_negative_texts"].sum():
        baseline = start - timedelta(terms.BASELINE_DAYS)
        sizes = {"baseline_days": terms.BASELINE_DAYS, "most": terms.POSTS_AN_HOUR}
        posts = of_posts("detection/surge/negative_posts", baseline, **sizes)
        bursts = terms.bursts(
            posts.with_columns(terms=post_terms(posts["text"], posts["language"]))
        )
    segments = db.source("segments", start - timedelta(HISTORY_DAYS))
    return Inputs(
        topics,
        hours,
        stored(
            "hourly_posts, hourly_negative, n_undated, n_undated_negative, n_scored",
            counts.LOOKBACK_DAYS,
        ),
        stored("count_peak, term_peak", HISTORY_DAYS),
        bursts,
        db.frame(_UNUSUAL.format(segments=segments)),
    )
