"""Which days are a topic's history. Strays and the future are not, and an ended topic retires."""

from datetime import date, timedelta

import polars as pl

from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS

# After a whole window without posts, there is nothing left to compare a day with.
RETIRED_AFTER = timedelta(WINDOW_DAYS)
# No collection pauses for a year next to a few days of posts: those have a wrong date.
LONG_SILENCE = timedelta(365)
# Posts on fewer than this share of the days are not yet a stream, as with a pinned or quoted post.
SCATTERED = 0.1


def last_closed_day(segments: pl.DataFrame, today: date) -> date | None:
    """The last day of the data that has ended. A post dated in the future does not extend it."""
    latest = segments.select(pl.col("day").filter(pl.col("day") <= today).max()).item()
    return min(latest, today - timedelta(1)) if latest else None


def extents(days: pl.DataFrame, today: date) -> pl.DataFrame:
    """Each topic's `first_day` and `last_day`, from its segments' `day` and `usable`.

    Days are strays if a silence cuts them off from the rest, and they are too few to be judged.
    """
    day, usable = pl.col("day"), pl.col("usable").cast(pl.Int32)
    silences = (
        days.filter(day <= today)
        .sort("topic", "day")
        .with_columns(
            silence=day.diff().over("topic"),
            elapsed=(day - day.first().over("topic")).dt.total_days(),
            before=pl.int_range(pl.len()).over("topic"),
            after=pl.int_range(pl.len(), 0, -1).over("topic"),
            usable_before=usable.cum_sum().over("topic") - usable,
            usable_after=usable.cum_sum(reverse=True).over("topic"),
        )
    )
    long = pl.col("silence") > LONG_SILENCE
    goes_on = pl.col("after") >= pl.col("before").clip(upper_bound=MIN_SEGMENTS)
    after_misdated = long & goes_on & (pl.col("usable_before") < MIN_SEGMENTS)
    after_scattered = (
        (pl.col("silence") > RETIRED_AFTER)
        & (pl.col("before") < SCATTERED * pl.col("elapsed"))
        & (pl.col("usable_before") == 0)
        & (pl.col("usable_after") > 0)
    )
    starts = (pl.col("before") == 0) | after_misdated | after_scattered
    misdated = (long & ~goes_on & (pl.col("usable_after") == 0)).fill_null(False)
    return (
        silences.filter(misdated.cum_sum().over("topic") == 0)
        .group_by("topic")
        .agg(first_day=day.filter(starts).max(), last_day=day.max())
    )


def with_built_through(topics: pl.DataFrame, today: date) -> pl.DataFrame:
    """Add `built_through` and `retired`. No topic retires before its day in `rows_through`."""
    closed = pl.lit(last_closed_day(topics.select(day="last_day"), today), pl.Date)
    retires_on = pl.col("last_day") + RETIRED_AFTER
    last_row = pl.min_horizontal(closed, pl.max_horizontal(retires_on, "rows_through"))
    return topics.with_columns(
        built_through=pl.when(pl.col("first_day") <= closed).then(last_row),
        retired=(retires_on <= closed).fill_null(False),
    )
