"""Judge some topics' hours: counts and terms in, rows of `surge_days` and `drift_hours` out."""

from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from ghvae.detection.surge import calibration, clock, counts
from ghvae.detection.surge.alarms import Peaks, alarms
from ghvae.detection.surge.grid import Grid

HISTORY_DAYS = calibration.HISTORY_DAYS + 1
RECENT_DAYS = 7  # of drift_hours
WARNING_FACTOR = 10  # an hour this many times as likely as an alarm is a warning


class Inputs(NamedTuple):
    """Frames with `topic` and, but for the first, `day`."""

    topics: pl.DataFrame  # first_day, and the days to judge: start and through
    hours: pl.DataFrame  # their counts, as sql/surge/counts.sql gives them
    earlier: pl.DataFrame  # the counts in `surge_days` of the counts.LOOKBACK_DAYS before start
    peaks: pl.DataFrame  # count_peak and term_peak, of the HISTORY_DAYS before start
    bursts: pl.DataFrame  # as `terms.bursts` gives them
    unusual: pl.DataFrame  # days that are not to be learned from


def walk(
    inputs: Inputs, zone: str, now: datetime, rate: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of the days, and of the recent hours. `rate` is the budget, in alarms a day."""
    topics = inputs.topics
    age = int((topics["start"] - topics["first_day"]).dt.total_days().to_numpy().max())
    grid = Grid(topics, min(age, counts.LOOKBACK_DAYS))
    first, last = (
        date(1970, 1, 1) + timedelta(int(day)) for day in (grid.days.min(), grid.days.max())
    )
    hours = clock.hours(first, last, zone).filter(pl.col("start") <= now)
    hourly = _counts(grid, inputs, hours)
    verdict = counts.judge(hourly, grid.lead)

    long = Grid(topics, max(min(age, HISTORY_DAYS), 1))
    past = long.place(inputs.peaks)
    history = (
        long.array(past, name, np.nan)[:, : long.lead] for name in ("count_peak", "term_peak")
    )
    ended = hours.filter(pl.col("end") <= now)  # a term's share can still fall within its hour
    bursts = inputs.bursts.join(ended, on=["day", "hour"], how="semi")
    term_scores = np.full(verdict.scores.shape, np.nan)
    at = grid.place(bursts)
    term_scores[at["row"], at["column"] - grid.lead, at["hour"]] = at["score"]
    found = alarms(verdict, term_scores, Peaks(*history), _ordinary(long, inputs.unusual), rate)

    new = np.s_[:, grid.lead :]
    alarming = found.by_counts | found.by_terms
    days = grid.rows(
        hourly_posts=hourly.posts[new].astype(np.int32),
        hourly_negative=hourly.negative[new].astype(np.int32),
        n_undated=hourly.undated[new],
        n_undated_negative=hourly.undated_negative[new],
        n_scored=hourly.scored[new],
        n_posts=hourly.posts[new].sum(axis=2),
        n_negative=hourly.negative[new].sum(axis=2),
        rhythm=verdict.rhythm.sum(axis=2).round(6),
        usual_posts=verdict.usual_posts.round(4),
        usual_negative=verdict.usual_negative.round(4),
        dispersion=verdict.dispersion.round(4),
        alarm_posts=found.alarm_posts,
        count_peak=found.peaks.counts,
        term_peak=found.peaks.terms,
        p_value=np.fmin.reduce(found.p_values, axis=2),
        by_counts=found.by_counts.max(axis=2),
        by_terms=found.by_terms.max(axis=2),
        hour=np.where(alarming.any(axis=2), alarming.argmax(axis=2), -1).astype(np.int8),
        hourly_rhythm=verdict.rhythm,
        hourly_p_value=found.p_values,
    )
    top_terms = bursts.sort("score", "term").group_by("topic", "day").agg(pl.col("term").last())
    days = (
        days.join(hours.select("day", "hour", alarmed_at="end"), on=["day", "hour"], how="left")
        .join(top_terms, on=["topic", "day"], how="left")
        .with_columns(pl.col("p_value").round_sig_figs(4), term=pl.when("by_terms").then("term"))
    )
    return days.drop("hour", "hourly_rhythm", "hourly_p_value"), _recent(days, topics, hours, rate)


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
