"""Judge some topics' hours: from counts and text to rows of `surge_days` and `drift_hours`."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from ghvae.detection.breakout.step import Text
from ghvae.detection.surge import calibration, clock, counts, verdict
from ghvae.detection.surge.grid import Grid

HISTORY_DAYS = calibration.HISTORY_DAYS + 1
RECENT_DAYS = 7  # of drift_hours
WARNING_FACTOR = 10  # an hour this many times as likely as an alarm is a warning


class Inputs(NamedTuple):
    """Frames with `topic` and, but for the first, `day`."""

    topics: pl.DataFrame  # first_day, and the days to judge: start and through
    hours: pl.DataFrame  # their counts, as sql/detection/surge/counts.sql gives them
    earlier: pl.DataFrame  # the counts in `surge_days` of the counts.LOOKBACK_DAYS before start
    peaks: pl.DataFrame  # `verdict.History` in `surge_days`, of the HISTORY_DAYS before start
    unusual: pl.DataFrame  # days that are not to be learned from


class Judged(NamedTuple):
    days: pl.DataFrame  # rows of `surge_days`
    hours: pl.DataFrame  # rows of `drift_hours`
    groups: pl.DataFrame  # those that alarmed, with the fields of `breakout.tracking.Alarm`


def judge_hours(inputs: Inputs, text: Text, zone: str, now: datetime, rate: float) -> Judged:
    """`rate` is the budget, in alarms a day."""
    topics = inputs.topics
    age = int((topics["start"] - topics["first_day"]).dt.total_days().to_numpy().max())
    grid = Grid(topics, min(age, counts.LOOKBACK_DAYS))
    first, last = (
        date(1970, 1, 1) + timedelta(int(day)) for day in (grid.days.min(), grid.days.max())
    )
    hours = clock.hours(first, last, zone).filter(pl.col("start") <= now)
    hourly = _counts(grid, inputs, hours)
    counted = counts.score(hourly, grid.lead)

    long = Grid(topics, max(min(age, HISTORY_DAYS), 1))
    past = long.place(pl.concat([inputs.peaks, text.days], how="diagonal"))
    stored = {name: long.array(past, name, np.nan) for name in verdict.History._fields[:-1]}
    history = verdict.History(**stored, ordinary=_ordinary(long, inputs.unusual))
    new = np.s_[:, grid.lead :]
    groups = grid.place(text.groups).with_columns(pl.col("column") - grid.lead)
    scores = 0 * history.n_copies[:, long.lead :, None].repeat(24, axis=2)  # NaN without text
    np.fmax.at(
        scores, tuple(groups["row", "column", "hour"].to_numpy().T), groups["score"].to_numpy()
    )
    found = verdict.judge(counted, scores, history, rate)

    ends = hours.select("day", "hour", alarmed_at="end")
    days = grid.rows(
        hourly_posts=hourly.posts[new].astype(np.int32),
        hourly_negative=hourly.negative[new].astype(np.int32),
        n_undated=hourly.undated[new],
        n_undated_negative=hourly.undated_negative[new],
        n_scored=hourly.scored[new],
        n_posts=hourly.posts[new].sum(axis=2),
        n_negative=hourly.negative[new].sum(axis=2),
        rhythm=counted.rhythm.sum(axis=2).round(6),
        usual_posts=counted.usual_posts.round(4),
        usual_negative=counted.usual_negative.round(4),
        dispersion=counted.dispersion.round(4),
        alarm_posts=found.alarm_posts,
        count_peak=found.count_peak,
        text_peak=found.text_peak,
        n_comparable=history.n_comparable[:, long.lead :],
        n_copies=history.n_copies[:, long.lead :],
        p_value=np.fmin.reduce(found.p_values, axis=2),
        by_counts=found.by_counts,
        hour=_first(found.p_values <= rate),
        hourly_rhythm=counted.rhythm,
        hourly_p_value=found.p_values,
    )
    days = days.join(ends, on=["day", "hour"], how="left").with_columns(
        pl.col("p_value").round_sig_figs(4)
    )
    return Judged(
        days.drop("hour", "hourly_rhythm", "hourly_p_value"),
        _recent(days, topics, hours, rate),
        _alarming(groups, found).join(ends, on=["day", "hour"]),
    )


def _alarming(groups: pl.DataFrame, found: verdict.Verdict) -> pl.DataFrame:
    """The groups that alarmed, with the `hour` in which each did."""
    row, day, hour = groups["row", "column", "hour"].to_numpy().T
    possible = groups["score"].to_numpy() >= np.fmin.reduce(found.text_needed, axis=2)[row, day]
    groups, row, day, hour = groups.filter(possible), row[possible], day[possible], hour[possible]
    score = groups["score"].to_numpy()
    hour = _first(
        (score[:, None] >= found.text_needed[row, day]) & (np.arange(24) >= hour[:, None])
    )
    return groups.drop("row", "column").with_columns(
        hour=hour,
        p_value=pl.Series(np.fmin.reduce(found.p_values[row, day], axis=1)).round_sig_figs(4),
        alone=score >= found.text_alone[row, day],
        in_surge=found.in_surge[row, day, hour],
    )


def _first(hours: np.ndarray) -> np.ndarray:
    """Along the last axis, the first hour that is true; -1 for none."""
    return np.where(hours.any(axis=-1), hours.argmax(axis=-1), -1).astype(np.int8)


def _counts(grid: Grid, inputs: Inputs, hours: pl.DataFrame) -> counts.Counts:
    earlier, new = grid.place(inputs.earlier), grid.place(inputs.hours)
    at = tuple(new[name].to_numpy() for name in ("row", "column", "hour"))

    def both(stored: str, counted: str) -> np.ndarray:
        array = grid.array(earlier, stored)
        np.add.at(array, at[: array.ndim], new[counted].to_numpy().astype(float))
        return array

    return counts.Counts(
        both("hourly_posts", "n_posts"),
        both("hourly_negative", "n_negative"),
        _hour_lengths(grid, hours),
        both("n_undated", "n_undated"),
        both("n_undated_negative", "n_undated_negative"),
        both("n_scored", "n_scored"),
        _ordinary(grid, inputs.unusual),
    )


def _hour_lengths(grid: Grid, hours: pl.DataFrame) -> np.ndarray:
    lengths = np.zeros((grid.days.max() - grid.days.min() + 1, 24))
    lengths[hours["day"].cast(pl.Int32) - grid.days.min(), hours["hour"]] = hours["length"]
    return lengths[grid.days - grid.days.min()]


def _ordinary(grid: Grid, unusual: pl.DataFrame) -> np.ndarray:
    return grid.array(grid.place(unusual.with_columns(ordinary=0)), "ordinary", 1) > 0


def _recent(
    days: pl.DataFrame, topics: pl.DataFrame, hours: pl.DataFrame, rate: float
) -> pl.DataFrame:
    by_hour = ("hourly_posts", "hourly_negative", "hourly_rhythm", "hourly_p_value")
    p_value = pl.col("hourly_p_value").fill_nan(None)
    expected = (pl.col("usual_posts") * pl.col("hourly_rhythm")).round(3)
    return (
        days.join(topics.select("topic", "through"), on="topic")
        .filter(pl.col("day") > pl.col("through") - timedelta(RECENT_DAYS))
        .with_columns(pl.col(by_hour).arr.to_list(), hour=pl.int_ranges(24, dtype=pl.Int8))
        .explode("hour", *by_hour)
        .join(hours.select("day", "hour", hour_start="start"), on=["day", "hour"])
        .select(
            "topic",
            "day",
            hour="hour_start",
            n_posts="hourly_posts",
            n_negative="hourly_negative",
            expected_posts=expected,
            expected_negative=(pl.col("usual_negative") * pl.col("hourly_rhythm")).round(3),
            p_value=p_value.round_sig_figs(4),
            status=pl.when(p_value <= rate)
            .then(pl.lit("surge"))
            .when(p_value <= WARNING_FACTOR * rate)
            .then(pl.lit("warning"))
            .when(pl.col("dispersion").is_null())
            .then(pl.lit("warming_up"))
            .otherwise(pl.lit("stable")),
        )
    )
