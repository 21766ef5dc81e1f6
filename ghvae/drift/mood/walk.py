"""Score days in order, many topics at once. A day's row depends on nothing after that day."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from ghvae.drift.mood.judge import Judgement, advance, judge
from ghvae.drift.mood.rows import MOOD_SCHEMA, Rows, resume
from ghvae.drift.mood.timeline import Timeline
from ghvae.model.arrays import LOOKBACK_DAYS, day_number
from ghvae.model.ghvae import GHVAE
from ghvae.model.networks import one_thread
from ghvae.schema.mood import LATENTS

__all__ = ["LOOKBACK_DAYS", "InForce", "walk"]

# Topics are walked in groups, which bounds memory and keeps a day's arrays in the CPU's cache.
GROUP_TOPICS, GROUP_CELLS = 256, 500_000


class InForce(NamedTuple):
    first_day: date
    version: int
    model: GHVAE


def walk(
    segments: pl.DataFrame,
    windows: pl.DataFrame,
    earlier: pl.DataFrame,
    models: Sequence[InForce],
    *,
    false_alarm_rate: float,
    min_posts: int,
    on_day: Callable[[float], None] | None = None,
    on_judged: Callable[[Judgement, int], None] | None = None,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the rows of drift_scores and drift_latents for each topic and day in `windows`.

    `segments`, and `earlier` rows of drift_scores, reach LOOKBACK_DAYS before those days.
    `models` are in order, the first from `date.min`. The amounts passed to `on_day` add up to one
    for each day. `on_judged` gets each batch of scored topics, and its day number.
    """
    days = _days_to_score(segments, windows, models, min_posts)
    spans = days.group_by("topic").agg(first=pl.col("day").min(), last=pl.col("day").max())
    if not earlier.is_empty():
        earlier = earlier.join(spans, on="topic").filter(pl.col("day") < pl.col("first"))
    first_days = [day_number(entry.first_day) for entry in models]
    topics_on = dict(days["day"].cast(pl.Int64).value_counts().iter_rows())
    scores, latents = [pl.DataFrame(schema=MOOD_SCHEMA)], [pl.DataFrame(schema=LATENTS.polars())]

    with one_thread():
        for timeline in _timelines(spans):
            timeline.load(segments, min_posts)
            resume(timeline, earlier)
            results = Rows(timeline)
            own_days, all_rows, all_columns = timeline.locate(days)
            columns, starts = np.unique(all_columns, return_index=True)
            for column, rows in zip(columns.tolist(), np.split(all_rows, starts[1:]), strict=True):
                day = column + timeline.origin
                model = models[bisect_right(first_days, day) - 1].model
                judged = judge(timeline, rows, column, model)
                episodes = advance(timeline, rows, column, judged, false_alarm_rate)
                results.add(column, judged, episodes)
                if on_judged and judged:
                    on_judged(judged, day)
                if on_day:
                    on_day(len(rows) / topics_on[day])
            own_scores, own_latents = results.frames(own_days, false_alarm_rate)
            scores.append(own_scores)
            latents.append(own_latents)
    return (
        pl.concat(scores).sort("day", "topic"),
        pl.concat(latents).sort("day", "topic", "dimension"),
    )


def _days_to_score(
    segments: pl.DataFrame, windows: pl.DataFrame, models: Sequence[InForce], min_posts: int
) -> pl.DataFrame:
    days = windows.select("topic", "day").join(segments, on=["topic", "day"], how="left")
    first_days = [day_number(entry.first_day) for entry in models]
    in_force = np.searchsorted(first_days, days["day"].cast(pl.Int64).to_numpy(), "right") - 1
    scored = pl.col("n_scored")
    return days.select(
        "topic",
        "day",
        pl.col("n_posts").fill_null(0),
        mean_sentiment=pl.when(scored > 0).then(pl.col("sum_polarity") / scored),
        usable=(pl.col("usable") & (scored >= min_posts)).fill_null(False),
        model_version=np.array([entry.version for entry in models])[in_force],
    )


def _timelines(spans: pl.DataFrame) -> Iterator[Timeline]:
    """Group topics that start on nearby days."""
    topics: list[str] = []
    start = end = 0
    numbered = spans.sort("first", "topic").cast({"first": pl.Int64, "last": pl.Int64})
    for topic, first, last in numbered.iter_rows():
        cells = (len(topics) + 1) * (max(end, last) - start + LOOKBACK_DAYS)
        if topics and (len(topics) == GROUP_TOPICS or cells > GROUP_CELLS):
            yield Timeline(topics, start, end)
            topics = []
        start, end = (start, max(end, last)) if topics else (first, last)
        topics.append(topic)
    if topics:
        yield Timeline(topics, start, end)
