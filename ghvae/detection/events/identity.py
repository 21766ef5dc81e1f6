"""An event keeps its id when it grows, when another signal joins it, and when it is rescored."""

import hashlib
from collections import defaultdict
from datetime import date
from itertools import count
from typing import Any

from ghvae.detection.events.merge import APART_KINDS

Row = dict[str, Any]


def identified(found: list[Row], stored: list[Row], taken: set[str]) -> list[Row]:
    """An event takes the id of a stored one with its detection day, else of one it overlaps."""
    unclaimed = defaultdict(list)
    for event in sorted(stored, key=lambda event: event["detected_on"]):
        unclaimed[_family(event)].append(event)
    for same in (_same_alarm, _same_theme, _same_day_and_way, _same_day, _overlap):
        for event in (event for event in found if "event_id" not in event):
            if old := next((old for old in unclaimed[_family(event)] if same(event, old)), None):
                event["event_id"] = old["event_id"]
                unclaimed[_family(event)].remove(old)
    used = set(taken)
    for event in (event for event in found if "event_id" not in event):
        event["event_id"] = next(
            candidate for attempt in count() if (candidate := _new_id(event, attempt)) not in used
        )
        used.add(event["event_id"])
    return found


def _family(event: Row) -> tuple[str, str | None]:
    return event["topic"], event["kind"] if event["kind"] in APART_KINDS else None


def _same_alarm(one: Row, other: Row) -> bool:
    return all(one[name] == other[name] for name in ("alarmed_at", "direction", "theme_id"))


def _same_theme(one: Row, other: Row) -> bool:
    return bool(one["theme_id"]) and one["theme_id"] == other["theme_id"] and _overlap(one, other)


def _same_day_and_way(one: Row, other: Row) -> bool:
    return _same_day(one, other) and one["direction"] == other["direction"]


def _same_day(one: Row, other: Row) -> bool:
    return one["detected_on"] == other["detected_on"]


def _overlap(one: Row, other: Row) -> bool:
    ends = (event["ended_on"] or date.max for event in (one, other))
    return max(one["started_on"], other["started_on"]) <= min(ends)


def _new_id(event: Row, attempt: int) -> str:
    about = f"{event['topic']} {event['detected_on']} {attempt}"
    return hashlib.sha256(about.encode()).hexdigest()[:12]
