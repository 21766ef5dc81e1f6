"""A topic's days around its events, and how any of them differ from the level before."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from operator import itemgetter
from typing import Any, NamedTuple

from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS

Row = dict[str, Any]

BEFORE = timedelta(WINDOW_DAYS)
LEAST_VARIANCE = 1e-4  # of a post; a run of equal scores must not make every change certain


class Level(NamedTuple):
    """The polarity or intensity of some days' posts."""

    posts: int
    mean: float
    post_variance: float
    day_variance: float  # of the days' means, beyond what their numbers of posts explain

    def variance(self, posts: float) -> float:
        """Of the mean of a day with so many posts."""
        return self.post_variance / posts + self.day_variance


@dataclass
class History:
    days: list[Row] = field(default_factory=list)  # of sql/detection/events/days.sql
    eventful: set[date] = field(default_factory=set)  # the days of the events that are known

    def between(self, first: date, last: date = date.max) -> list[Row]:
        day = itemgetter("day")
        return self.days[
            bisect_left(self.days, first, key=day) : bisect_right(self.days, last, key=day)
        ]

    def during(self, event: Row) -> list[Row]:
        return self.between(event["started_on"], event["latest_day"])

    def before(self, event: Row) -> list[Row]:
        """The four weeks before it, less other events' days unless that leaves too few."""
        days = self.between(event["started_on"] - BEFORE, event["started_on"] - timedelta(1))
        ordinary = [day for day in days if day["day"] not in self.eventful]
        return ordinary if len(ordinary) >= MIN_SEGMENTS else days

    def add(self, event: Row) -> None:
        if event["kind"] not in ("trend", "silence"):
            self.eventful.update(day["day"] for day in self.during(event))

    def figures(self, event: Row) -> Row:
        """Counts and means. The expected level is its first day's, so that it does not raise it."""
        days = self.during(event)
        before, during = level(self.before(event)), level(days)
        usual = next((day for day in days if day["usual_posts"] is not None), None)
        rhythm = sum(day["rhythm"] or 0 for day in days)

        def expected(name: str) -> float | None:
            return None if not usual or usual[name] is None else round(usual[name] * rhythm, 2)

        figures = {
            "posts_during": sum(day["n_posts"] for day in days),
            "negative_during": sum(day["n_negative"] for day in days),
            "expected_posts": expected("usual_posts"),
            "expected_negative": expected("usual_negative"),
            "n_scored": during.posts if during else 0,
        }
        # A topic that is judged on volume has too few posts with sentiment to speak for it.
        if not (before and during) or (usual and usual["usual_negative"] is None):
            return figures | dict.fromkeys(("mean_before", "mean_during", "mean_change"))
        return figures | {
            "mean_before": round(before.mean, 6),
            "mean_during": round(during.mean, 6),
            "mean_change": round(during.mean - before.mean, 6),
            "standard_error": standard_error(before, during),
        }


def level(days: Sequence[Row], measure: str = "polarity") -> Level | None:
    scored = [day for day in days if day["n_scored"]]
    if not scored:
        return None
    posts = sum(day["n_scored"] for day in scored)
    mean = sum(day[f"sum_{measure}"] for day in scored) / posts
    squares = sum(day[f"sum_{measure}_sq"] for day in scored) / posts
    of_days = sum(day[f"sum_{measure}"] ** 2 / day["n_scored"] for day in scored) / posts
    post_variance = max(squares - mean**2, LEAST_VARIANCE)
    day_variance = of_days - mean**2 - post_variance * (len(scored) - 1) / posts
    return Level(posts, mean, post_variance, max(day_variance, 0))


def standard_error(before: Level, during: Level) -> float:
    return math.sqrt(max(before.post_variance, during.post_variance) / during.posts)
