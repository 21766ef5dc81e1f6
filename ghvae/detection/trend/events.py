"""One finding for each trend, from the latest Sunday that tells of it."""

from typing import Any

import polars as pl

from ghvae.detection.signal import FINDINGS
from ghvae.detection.trend.fit import Trend
from ghvae.detection.trend.weeks import read_trend
from ghvae.model.arrays import from_day_number


def find_trends(scores: pl.DataFrame) -> pl.DataFrame:
    states = scores.drop_nulls("trend_state").sort("topic", "day").select("topic", "trend_state")
    trends = ((topic, read_trend(state)) for topic, state in states.iter_rows())
    latest = {(topic, trend.detected): trend for topic, trend in trends}
    return pl.DataFrame([_finding(topic, trend) for (topic, _), trend in latest.items()], FINDINGS)


def _finding(topic: str, trend: Trend) -> dict[str, Any]:
    return {
        "topic": topic,
        "started_on": from_day_number(trend.started),
        "detected_on": from_day_number(trend.detected),
        "ended_on": None if trend.ended is None else from_day_number(trend.ended),
        "kind": "trend",
        "direction": "down" if trend.size < 0 else "up",
        "size": trend.size,
        "p_value": trend.p_value,
    }
