"""The hours of a home's days, which are 23 or 25 when the clocks change."""

from datetime import UTC, date, datetime, time, timedelta

import polars as pl

QUARTER_SECONDS = 900  # every zone's offset is a whole number of quarter hours


def quarters(first: date, last: date, zone: str) -> pl.DataFrame:
    """Each quarter hour of these local days: its number since 1970, its `day` and its `hour`."""
    start, end = (
        datetime.combine(day, time(), UTC) for day in (first - timedelta(1), last + timedelta(2))
    )
    local = pl.col("start").dt.convert_time_zone(zone)
    return (
        pl.DataFrame({"start": pl.datetime_range(start, end, "15m", eager=True)})
        .with_columns(
            quarter=pl.col("start").dt.epoch("s") // QUARTER_SECONDS,
            day=local.dt.date(),
            hour=local.dt.hour(),
        )
        .filter(pl.col("day").is_between(first, last))
        .with_columns(opens_day=pl.col("day").is_first_distinct())
    )


def hours(first: date, last: date, zone: str) -> pl.DataFrame:
    """Each `day` and `hour` of the clock, with its `start`, its `end` and its `length` in hours."""
    return (
        quarters(first, last, zone)
        .group_by("day", "hour", maintain_order=True)
        .agg(
            start=pl.col("start").min(),
            end=pl.col("start").max() + timedelta(seconds=QUARTER_SECONDS),
            length=pl.len() / 4,
        )
    )


def end_of(day: pl.Expr, zone: str) -> pl.Expr:
    """The instant at which a day ends, also where the clocks skip the next midnight."""
    last_minute = day.dt.combine(time(23, 59))
    local = last_minute.dt.replace_time_zone(zone, ambiguous="latest", non_existent="null")
    hour_before = (last_minute - timedelta(hours=1)).dt.replace_time_zone(
        zone, ambiguous="latest", non_existent="null"
    )
    return pl.coalesce(local, hour_before).dt.convert_time_zone("UTC") + timedelta(minutes=1)
