"""Score alarms against dated incidents: are they caught, how soon, and are they named?"""

import math
import re
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from statistics import median
from typing import Any

import numpy as np
import polars as pl

from ghvae.detection.budget import DAYS_A_YEAR
from ghvae.evaluation.budgets import begins_alarm
from ghvae.evaluation.dated import Period

Row = dict[str, Any]

DAYS_TO_CATCH = 3
WARM_UP_DAYS = 14
# Days before and after a period, on which an alarm is not one of the other alarms.
AROUND_INCIDENT, AROUND_UNSURE = (3, 14), (1, 3)
BASELINE_BUDGET = 4  # other alarms a topic-year, to which the baselines' thresholds are set
BASELINES = {"negative posts in 24 hours": "n_negative", "all posts in 24 hours": "n_posts"}


class Scorecard:
    """Alarms are frames of `topic`, `day` and `alarmed_at`, by the home's clock."""

    def __init__(
        self, hours: pl.DataFrame, incidents: Sequence[Period], unsure: Sequence[Period]
    ) -> None:
        """`hours` has `topic`, `day`, `hour_end`, `n_posts` and `n_negative`, in order of time."""
        self._hours, self._incidents = hours, incidents
        near = [_near(period, *AROUND_INCIDENT) for period in incidents]
        near += [_near(period, *AROUND_UNSURE) for period in unsure]
        warm = pl.col("day") >= pl.col("day").min().over("topic") + timedelta(WARM_UP_DAYS)
        days = hours.filter(pl.col("n_posts") > 0).select("topic", "day").unique()
        self._other_days = days.filter(warm, ~pl.any_horizontal(near))

    def each_incident(self, alarms: pl.DataFrame, events: pl.DataFrame | None = None) -> list[Row]:
        """`events` has `topic`, `detected_on`, `latest_day` and `title`."""
        return [_outcome(incident, alarms, events) for incident in self._incidents]

    def table(self, alarms: pl.DataFrame, events: pl.DataFrame) -> list[Row]:
        """A row for ghvae, and one for each baseline."""
        rows = [self._summary("ghvae", alarms, events)]
        return rows + [self._summary(name, self._baseline(of)) for name, of in BASELINES.items()]

    def _summary(self, name: str, alarms: pl.DataFrame, events: pl.DataFrame | None = None) -> Row:
        outcomes = self.each_incident(alarms, events)
        delays = [
            math.inf if outcome["hours_late"] is None else outcome["hours_late"]
            for outcome, incident in zip(outcomes, self._incidents, strict=True)
            if incident.hour is not None
        ]
        middle = median(delays or [math.inf])
        return {
            "detector": name,
            "incidents": len(outcomes),
            "caught": sum(outcome["hours_late"] is not None for outcome in outcomes),
            "named": sum(bool(outcome["named"]) for outcome in outcomes),
            "median_hours": middle if math.isfinite(middle) else None,
            "other_alarms_a_year": round(self._other_alarms(alarms), 1),
        }

    def _other_alarms(self, alarms: pl.DataFrame) -> float:
        others = alarms.join(self._other_days, on=["topic", "day"]).sort("topic", "day")
        count: int = others.select(begins_alarm().over("topic").sum()).item()
        return count * DAYS_A_YEAR / max(len(self._other_days), 1)

    def _baseline(self, counted: str) -> pl.DataFrame:
        """The alarms of a rolling count, at the lowest threshold that keeps to the budget.

        Its root is compared with the four weeks before, by their median and interquartile range.
        """
        root = pl.col(counted).rolling_sum(24, min_samples=1).sqrt()
        low, usual, high = (
            root.shift(24).rolling_quantile(quantile, window_size=28 * 24, min_samples=7 * 24)
            for quantile in (0.25, 0.5, 0.75)
        )
        score = (root - usual) / ((high - low) / 1.349).clip(0.5)  # 0.5 is Poisson's deviation
        scored = self._hours.with_columns(score=score.over("topic")).filter(pl.col("score") > 1)
        by_threshold = (
            scored.filter(pl.col("score") > threshold)
            .group_by("topic", "day")
            .agg(alarmed_at=pl.col("hour_end").min())
            for threshold in np.geomspace(100, 1, 150)
        )
        best = next(by_threshold)
        for alarms in by_threshold:
            if self._other_alarms(alarms) > BASELINE_BUDGET:
                break
            best = alarms
        return best


def _near(period: Period, before: int, after: int) -> pl.Expr:
    first, last = period.first_day - timedelta(before), period.last_day + timedelta(after)
    return (pl.col("topic") == period.topic) & pl.col("day").is_between(first, last)


def _outcome(incident: Period, alarms: pl.DataFrame, events: pl.DataFrame | None) -> Row:
    in_time = pl.col("day") < incident.first_day + timedelta(DAYS_TO_CATCH)
    own = alarms.filter(_near(incident, 0, 0), in_time)
    began = datetime.combine(incident.first_day, time(incident.hour or 0))
    delays = [max((at - began) / timedelta(hours=1), 0) for at in own["alarmed_at"]]
    titles = []
    if events is not None:
        during = own.join(events, on="topic").filter(
            pl.col("day").is_between("detected_on", "latest_day")
        )
        titles = during["title"].drop_nulls().unique().sort().to_list()
    about = incident.about
    return {
        "topic": incident.topic,
        "first_day": incident.first_day,
        "hours_late": min(delays, default=None),
        "named": any(re.search(about, title, re.I) for title in titles) if about else None,
        "titles": " | ".join(titles),
    }
