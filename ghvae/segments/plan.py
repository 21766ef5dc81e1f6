"""What a build has to do: each topic's new row, and the day from which its windows are stale."""

from datetime import date, timedelta

import polars as pl

from ghvae import sql
from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS
from ghvae.segments.history import extents, with_built_through
from ghvae.store.session import Session

WINDOW, ONE_DAY = timedelta(WINDOW_DAYS), timedelta(1)


def plan_topics(db: Session, changed: pl.DataFrame, today: date) -> pl.DataFrame:
    """The rows of `topics` after the build, with `build_from`, and `stale_from` where any is.

    `changed` has the topics and days whose segments are new, other or gone.
    """
    old = db.frame("from topics")
    was = {name: f"old_{name}" for name in ("first_day", "last_day", "built_through")}
    topics = old.with_columns(pl.col(name).alias(alias) for name, alias in was.items())
    topics = topics.update(_extents(db, old, changed, today), on="topic", include_nulls=True)
    # Rows that were published stay, unless the posts that brought them are gone.
    kept = pl.col("last_day") >= pl.col("old_last_day").clip(upper_bound=today)
    topics = topics.with_columns(rows_through=pl.when(kept).then("old_built_through"))

    first = pl.col("first_day")
    in_history = changed.join(topics, on="topic").filter(pl.col("day") >= first)
    topics = with_built_through(topics, today).join(
        in_history.group_by("topic").agg(changed_from=pl.col("day").min()), on="topic", how="left"
    )
    unbuilt = [
        (pl.col(end) + ONE_DAY).fill_null(first) for end in ("built_through", "old_built_through")
    ]
    moved = first.ne_missing(pl.col("old_first_day"))
    resume = pl.min_horizontal("changed_from", *unbuilt)
    build_from = pl.col("build_from")
    return topics.with_columns(
        build_from=pl.when(moved).then(first).otherwise(resume)
    ).with_columns(
        scored_through=pl.when(build_from > first, pl.col("scored_through") >= first).then(
            pl.min_horizontal("scored_through", build_from - ONE_DAY)
        ),
        stale_from=pl.when(moved)
        .then(pl.min_horizontal(first, "old_first_day"))
        .when(build_from <= pl.max_horizontal("built_through", "old_built_through"))
        .then(build_from),
    )


def _extents(db: Session, topics: pl.DataFrame, changed: pl.DataFrame, today: date) -> pl.DataFrame:
    """The first and last day of each changed topic. Only a young or thin one is read whole."""
    wanted = changed.group_by("topic").agg(since=pl.col("day").min() - WINDOW)
    recent = _days(db, wanted)
    before_change = recent.join(wanted, on="topic").filter(pl.col("day") < pl.col("since") + WINDOW)
    established = (
        before_change.filter(pl.col("day") <= today)
        .group_by("topic")
        .agg(pl.col("usable").sum())
        .filter(pl.col("usable") >= MIN_SEGMENTS)
        .join(topics.drop_nulls("first_day"), on="topic")
        .select("topic", "first_day")
    )
    young = wanted.join(established, on="topic", how="anti").with_columns(since=date.min)
    days = pl.concat([recent.join(established, on="topic", how="semi"), _days(db, young)])
    found = extents(days, today).update(established, on="topic")
    return wanted.select("topic").join(found, on="topic", how="left")


def _days(db: Session, wanted: pl.DataFrame) -> pl.DataFrame:
    if wanted.is_empty():
        return pl.DataFrame(schema={"topic": pl.String, "day": pl.Date, "usable": pl.Boolean})
    since = wanted.select(pl.col("since").min()).item()
    db.execute(
        f"create or replace temp view recent_segments as from {db.source('segments', since)}"
    )
    return db.frame(sql.relation("segments/days_of_topics"), wanted=wanted)
