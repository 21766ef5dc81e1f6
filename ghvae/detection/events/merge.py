"""Findings that overlap are one incident, unless one is a rise and the other a fall."""

from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

Row = dict[str, Any]

APART = timedelta(1)  # the mood is judged on whole days, so it may follow a surge by one


def incidents(findings: Iterable[Row]) -> list[list[Row]]:
    """One topic's findings in groups. Only a surge joins others, and a trend stays by itself."""
    groups: list[list[Row]] = []
    for finding in sorted(findings, key=lambda one: (one["alarmed_at"], one["kind"])):
        joined = [group for group in groups if any(_same(finding, other) for other in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([*(other for group in joined for other in group), finding])
    return groups


def merged(group: list[Row]) -> Row:
    """The event of a group. The mood says what kind it is, unless it moved only days later."""
    began = min(one["started_on"] for one in group)
    prompt = [one for one in group if one["started_on"] <= began + APART]
    lead = min(prompt, key=lambda one: (one["kind"] == "surge", one["alarmed_at"]))
    ends = [one["ended_on"] for one in group]
    return {
        **lead,
        **{name: min(one[name] for one in group) for name in _EARLIEST},
        "ended_on": None if None in ends else max(ends),
        "latest_day": max(one["latest_day"] for one in group),
        "signals": sorted({signal for one in group for signal in one["signals"]}),
        "term": next((one["term"] for one in group if one["term"]), None),
    }


_EARLIEST = ("started_on", "detected_on", "alarmed_at", "p_value")


def _same(one: Row, other: Row) -> bool:
    kinds = {one["kind"], other["kind"]}
    if "surge" not in kinds or "trend" in kinds:
        return False
    if {one["direction"], other["direction"]} == {"up", "down"}:
        return False
    first: date = max(one["started_on"], other["started_on"])
    return first <= min(one["latest_day"], other["latest_day"]) + APART
