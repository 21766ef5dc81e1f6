"""Judge each Sunday among the days being scored, from the year of drift_scores up to it."""

import msgspec
import numpy as np
import polars as pl

from ghvae.detection.trend import fit
from ghvae.detection.trend.fit import WEEKS, Trend

READS = ("topic", "day", "n_posts", "mean_sentiment", "status", "trend_state")
SUNDAY = 3  # the day number of the first one
# A day of this many posts weighs half as much as a very large one: for typical posts and moods,
# its sampling noise then equals the spread from day to day.
HALF_WEIGHT_POSTS = 50


def read_trend(state: str) -> Trend:
    return msgspec.json.decode(state, type=Trend)


def with_trends(
    scores: pl.DataFrame, earlier: pl.DataFrame, marked_days: pl.DataFrame | None
) -> pl.DataFrame:
    """Set `trend_state` on each Sunday on which a trend is open or closes."""
    day = pl.col("day").cast(pl.Int64)
    sundays = scores.filter(day % 7 == SUNDAY).group_by("topic").agg(sundays=day.sort())
    if sundays.is_empty():
        return scores
    days = pl.concat([earlier.select(READS), scores.select(READS)])
    latest = dict(
        earlier.drop_nulls("trend_state").sort("day").select("topic", "trend_state").rows()
    )
    states = []
    for topic, own, ends, weights, means in sundays.join(
        _weeks(days, marked_days), on="topic", how="left"
    ).iter_rows():
        first = own[0] - 7 * (WEEKS - 1)
        weight, mean = np.zeros((2, (own[-1] - first) // 7 + 1))
        at = (np.array(ends or [], int) - first) // 7
        known = (at >= 0) & (at < len(mean))
        weight[at[known]], mean[at[known]] = (np.array(x or [])[known] for x in (weights, means))

        trend = read_trend(latest[topic]) if topic in latest else None
        for today in own:
            year = slice((today - own[0]) // 7, (today - first) // 7 + 1)
            if trend and trend.ended is None:
                found: Trend | None = fit.follow(trend, mean[year], weight[year], today)
            else:
                after = today - 7 * np.arange(WEEKS)[::-1] > (trend.last if trend else first - 1)
                found = fit.begin(mean[year], weight[year] * after, today)
            if found:
                trend = found
                states.append((topic, today, msgspec.json.encode(trend).decode()))
    schema = {"topic": pl.String, "day": pl.Int32, "trend_state": pl.String}
    changed = pl.DataFrame(states, schema, orient="row").cast({"day": pl.Date})
    return scores.update(changed, on=["topic", "day"])


def _weeks(days: pl.DataFrame, marked_days: pl.DataFrame | None) -> pl.DataFrame:
    """For each topic, lists of its weeks' Sundays, weights and means. Incidents do not count."""
    days = days.filter(pl.col("status").is_in(["warming_up", "stable", "warning"]))
    if marked_days is not None:
        days = days.join(marked_days.filter(~pl.col("learn")), on=["topic", "day"], how="anti")
    day = pl.col("day").cast(pl.Int64)
    weight = pl.col("n_posts") / (pl.col("n_posts") + HALF_WEIGHT_POSTS)
    mean = (weight * pl.col("mean_sentiment")).sum() / weight.sum()
    return (
        days.group_by("topic", end=day + (SUNDAY - day) % 7)
        # Rounding drops the last bits, which depend on the order of the rows.
        .agg(weight=weight.sum().round(9), mean=mean.round(9))
        .group_by("topic")
        .agg("end", "weight", "mean")
    )
