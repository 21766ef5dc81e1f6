"""Which findings are one incident. Findings about different things never are."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

Row = dict[str, Any]

APART = timedelta(1)  # the mood is judged on whole days, so it may follow a surge by one
SAME_POSTS = 1 / 3  # two things are one if this share of the smaller's posts are the other's too
APART_KINDS = ("trend", "silence")  # each of these is an event by itself

_EARLIEST = ("started_on", "detected_on", "alarmed_at", "p_value")
_ABOUT = ("about", "post_ids", "posts_about", "words", "expected_about", "mean_about")
_VERSION = ("version", "version_share")


def incidents(things: Sequence[Row], changes: Sequence[Row]) -> list[Row]:
    """A topic's events, from its findings about one thing and its changes as a whole.

    A change is put down to one thing at most, so that it never joins two.
    """
    groups: list[list[Row]] = []
    for thing in things:
        joined = [group for group in groups if any(_same_thing(thing, other) for other in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([*(other for group in joined for other in group), thing])
    causes = [_cause(change, groups) for change in changes]
    for change, cause in zip(changes, causes, strict=True):
        if cause:
            cause.append(change)
        else:
            groups.append([change])
    return sorted(map(merged, groups), key=lambda event: event["alarmed_at"])


def merged(group: Sequence[Row]) -> Row:
    """One row for a group. The mood says what kind it is, unless it moved only days later."""
    prompt = [one for one in group if one["started_on"] <= _first(group, "started_on") + APART]
    lead = min(prompt, key=lambda one: (one["kind"] == "surge", one["alarmed_at"]))
    ends = [one["ended_on"] for one in group]
    event = {
        **lead,
        **{name: _first(group, name) for name in _EARLIEST},
        "ended_on": None if None in ends else max(ends),
        **{name: max(one[name] for one in group) for name in ("latest_day", "sure_through")},
        "lasted": any(one["lasted"] for one in group),
        "signals": sorted({signal for one in group for signal in one["signals"]}),
    }
    if event["direction"] == "busy":
        event["direction"] = min((one["direction"] for one in group), key=lambda way: way == "busy")
    if things := [one for one in group if one["about"]]:
        largest = max(things, key=lambda one: len(one["post_ids"]))
        event |= {name: largest.get(name) for name in (*_ABOUT, *_VERSION)}
        named = next((one for one in (largest, *things) if one["theme_id"]), largest)
        event |= {name: named[name] for name in ("theme_id", "title")}
    return event


def coincide(one: Row, other: Row) -> bool:
    """Whether they overlap or touch, and go the same way. A surge goes any but the opposite."""
    kinds = {one["kind"], other["kind"]}
    if kinds & set(APART_KINDS) or are_opposite(one, other):
        return False
    if "surge" not in kinds and one["direction"] != other["direction"]:
        return False
    first: date = max(one["started_on"], other["started_on"])
    return first <= min(one["latest_day"], other["latest_day"]) + APART


def are_opposite(one: Row, other: Row) -> bool:
    return {one["direction"], other["direction"]} in ({"up", "down"}, {"polarised", "muted"})


def _cause(change: Row, groups: list[list[Row]]) -> list[Row] | None:
    """Of the things under way when a change was found, the one that began nearest to it."""
    under_way = [
        group
        for group in groups
        if _first(group, "started_on") <= change["detected_on"] + APART
        and any(coincide(thing, change) for thing in group)
    ]

    def distance(group: list[Row]) -> timedelta:
        return abs(_first(group, "started_on") - change["started_on"])

    return min(under_way, key=distance, default=None)


def _same_thing(one: Row, other: Row) -> bool:
    if not coincide(one, other):
        return False
    posts, others = set(one["post_ids"]), set(other["post_ids"])
    shared = len(posts & others) / max(min(len(posts), len(others)), 1)
    return one["about"] == other["about"] or shared >= SAME_POSTS


def _first(group: Sequence[Row], name: str) -> Any:
    return min(one[name] for one in group)
