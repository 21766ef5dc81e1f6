"""Which findings are one incident. Findings about different things never are."""

from collections.abc import Callable, Iterable
from datetime import date, timedelta
from typing import Any

Row = dict[str, Any]

APART = timedelta(1)  # the mood is judged on whole days, so it may follow a surge by one

_EARLIEST = ("started_on", "detected_on", "alarmed_at", "p_value")
_ABOUT = ("about", "post_ids", "words", "expected_about")


def incidents(findings: Iterable[Row]) -> list[list[Row]]:
    """One topic's findings in groups, in the order of their first alarms.

    A change of the whole topic is put down to one thing at most, so that it never joins two.
    """
    ordered = sorted(findings, key=lambda one: (one["alarmed_at"], one["kind"], one["p_value"]))
    things = _connected([one for one in ordered if one["about"]], _same_thing)
    changes = _connected([one for one in ordered if not one["about"]], _coincide)
    causes = [_cause(change, things) for change in changes]
    for change, cause in zip(changes, causes, strict=True):
        if cause:
            cause += change
        else:
            things.append(change)
    return sorted(things, key=lambda group: _first(group, "alarmed_at"))


def merged(group: list[Row]) -> Row:
    """The event of a group. The mood says what kind it is, unless it moved only days later."""
    prompt = [one for one in group if one["started_on"] <= _first(group, "started_on") + APART]
    lead = min(prompt, key=lambda one: (one["kind"] == "surge", one["alarmed_at"]))
    ends = [one["ended_on"] for one in group]
    event = {
        **lead,
        **{name: _first(group, name) for name in _EARLIEST},
        "ended_on": None if None in ends else max(ends),
        "latest_day": max(one["latest_day"] for one in group),
        "signals": sorted({signal for one in group for signal in one["signals"]}),
        "term": next((one["term"] for one in group if one["term"]), None),
    }
    if about := [one for one in group if one["about"]]:
        largest = max(about, key=lambda one: len(one["post_ids"]))
        event |= {name: largest[name] for name in _ABOUT}
        named = next((one for one in (largest, *about) if one["theme_id"]), largest)
        event |= {name: named[name] for name in ("theme_id", "title")}
    return event


def _connected(findings: list[Row], same: Callable[[Row, Row], bool]) -> list[list[Row]]:
    groups: list[list[Row]] = []
    for finding in findings:
        joined = [group for group in groups if any(same(finding, other) for other in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([*(other for group in joined for other in group), finding])
    return groups


def _cause(change: list[Row], things: list[list[Row]]) -> list[Row] | None:
    """Of the things under way when a change was found, the one that began nearest to it."""
    began, found = _first(change, "started_on"), _first(change, "detected_on")
    under_way = [
        thing
        for thing in things
        if _first(thing, "started_on") <= found + APART
        and any(_coincide(one, other) for one in thing for other in change)
    ]
    return min(under_way, key=lambda thing: abs(_first(thing, "started_on") - began), default=None)


def _same_thing(one: Row, other: Row) -> bool:
    posts, others = set(one["post_ids"]), set(other["post_ids"])
    same_posts = 2 * len(posts & others) > min(len(posts), len(others))
    return (one["about"] == other["about"] or same_posts) and _coincide(one, other)


def _coincide(one: Row, other: Row) -> bool:
    """Only a surge joins others. A trend stays by itself, and a rise is never part of a fall."""
    kinds = {one["kind"], other["kind"]}
    if "surge" not in kinds or "trend" in kinds:
        return False
    if {one["direction"], other["direction"]} == {"up", "down"}:
        return False
    first: date = max(one["started_on"], other["started_on"])
    return first <= min(one["latest_day"], other["latest_day"]) + APART


def _first(group: list[Row], name: str) -> Any:
    return min(one[name] for one in group)
