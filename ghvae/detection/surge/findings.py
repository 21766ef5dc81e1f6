"""One finding for each surge, from its first alarm until the counts are back to what they were."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from ghvae.detection.signal import FINDINGS

Row = dict[str, Any]

CALM_DAYS = 3  # in a row end a surge
RAISED = 2  # deviations above the level before the surge, at which a day is still part of it
VOLUME_DAYS = 7  # after which more posts alone, with the usual share of negative ones, are normal
LONGEST_DAYS = 28  # after its last alarm, when any level is the new normal


def find_surges(days: pl.DataFrame) -> pl.DataFrame:
    """`days` holds rows of `surge_days`, from before each alarm to the topic's last day."""
    days = days.with_columns(alarmed_at=pl.when("by_counts").then("alarmed_at"))
    alarmed = days.filter(pl.col("alarmed_at").is_not_null().any().over("topic")).sort("day")
    found = [
        finding for topic in alarmed.partition_by("topic") for finding in _surges(topic.to_dicts())
    ]
    return pl.DataFrame(found, FINDINGS)


def _surges(days: Sequence[Row]) -> Iterator[Row]:
    free = 0  # the first day that is part of no surge
    for number, day in enumerate(days):
        if number < free or not day["alarmed_at"]:
            continue
        # An alarm in the small hours may be for what began the day before.
        begun = number > free and _goes_on(days[number - 1], days[number - 1], 0)
        first = number - 1 if begun else number
        last = last_alarm = number
        for later in range(number + 1, len(days)):
            if later - last > CALM_DAYS:
                break
            if days[later]["alarmed_at"]:
                last = last_alarm = later
            elif later - last_alarm < LONGEST_DAYS and _goes_on(
                days[later], days[first], later - first
            ):
                last = later
        free = last + 1
        calm = sum(later["closed"] for later in days[free : free + CALM_DAYS])
        yield _finding(days[first:free], ended=calm >= CALM_DAYS or days[-1]["retired"])


def _goes_on(day: Row, first: Row, age: int) -> bool:
    """Whether the day is above the level of the surge's first day, which is held meanwhile."""
    if first["dispersion"] is None:
        return False
    posts = first["usual_posts"] * day["rhythm"]
    if _deviations(day["n_posts"], posts, first["dispersion"]) < RAISED:
        return False
    if age < VOLUME_DAYS:
        return True
    if first["usual_negative"] is None:
        return False
    negative = day["n_posts"] * first["usual_negative"] / first["usual_posts"]
    return _deviations(day["n_negative"], negative, 1) >= RAISED


def _deviations(count: float, expected: float, dispersion: float) -> float:
    return 2 * (math.sqrt(count) - math.sqrt(expected)) / math.sqrt(dispersion)


def _finding(days: Sequence[Row], ended: bool) -> Row:
    alarms = [day for day in days if day["alarmed_at"]]
    signals = set()
    for day in alarms:
        negative = (days[0]["usual_negative"] or math.inf) * day["rhythm"]
        is_negative = _deviations(day["n_negative"], negative, 1) >= RAISED
        signals.add("negative" if is_negative else "volume")
    return {
        "topic": days[0]["topic"],
        "started_on": days[0]["day"],
        "detected_on": alarms[0]["day"],
        "ended_on": days[-1]["day"] if ended else None,
        "kind": "surge",
        "p_value": min(day["p_value"] for day in alarms),
        "alarmed_at": alarms[0]["alarmed_at"],
        "signals": sorted(signals),
        "latest_day": days[-1]["day"],
    }
