"""What each budget of alarms would have raised, from the p-values that a home has stored."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from ghvae.detection import budget
from ghvae.detection.surge.findings import CALM_DAYS

BUDGETS = (0.5, 1.0, 2.0, 3.0, 6.0, 12.0, 24.0)
MARKS = ("real", "false-alarm", "expected")


def compare_budgets(
    days: pl.DataFrame, marks: pl.DataFrame, in_use: float, mood_rate_in_use: float
) -> list[dict[str, Any]]:
    """A row for each budget.

    `days` has each judged `topic` and `day`, with `mood_p_value` and `surge_p_value`. `marks` has
    the `topic`, `mark`, `started_on` and `ended_on` of each marked event.
    """
    rows = []
    for alarms_per_year in sorted({*BUDGETS, in_use}):
        current = alarms_per_year == in_use
        mood_rate = mood_rate_in_use if current else budget.mood_rate(alarms_per_year)
        alarmed = days.with_columns(
            by_mood=pl.col("mood_p_value") <= mood_rate,
            by_surge=pl.col("surge_p_value") <= budget.surge_rate(alarms_per_year),
        ).filter(pl.col("by_mood") | pl.col("by_surge"))
        alarms = _alarms(alarmed)
        rows.append(
            {
                "alarms_per_year": alarms_per_year,
                "in_use": current,
                "alarms": len(alarms),
                "per_topic_year": len(alarms) * budget.DAYS_A_YEAR / len(days),
                "by_surge": alarms["by_surge"].sum(),
                "by_mood": alarms["by_mood"].sum(),
                **dict(_marked(alarmed, marks)),
            }
        )
    return rows


def begins_alarm() -> pl.Expr:
    """Of a topic's alarmed days, in order. Those with too few calm days between are one alarm."""
    return (pl.col("day").diff().dt.total_days() > CALM_DAYS).fill_null(True)


def _alarms(alarmed: pl.DataFrame) -> pl.DataFrame:
    return (
        alarmed.sort("topic", "day")
        .group_by("topic", begins_alarm().cum_sum().over("topic"))
        .agg(pl.col("by_surge", "by_mood").any())
    )


def _marked(alarmed: pl.DataFrame, marks: pl.DataFrame) -> Iterable[tuple[str, int]]:
    """For each mark, how many events have it, and how many of them had an alarmed day."""
    during = pl.col("day").is_between("started_on", pl.coalesce("ended_on", "day"))
    raised = marks.with_row_index().join(alarmed, on="topic").filter(during).unique("index")
    for mark in MARKS:
        name = mark.replace("-", "_")
        yield f"{name}_marked", len(marks.filter(mark=mark))
        yield f"{name}_raised", len(raised.filter(mark=mark))
