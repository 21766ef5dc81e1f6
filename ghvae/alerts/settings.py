"""The settings `[alerts]` and `[[alerts.rules]]`."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct, field

DIRECTIONS = ("up", "down", "polarised", "muted", "busy", "quiet")
KINDS = ("surge", "spike", "shift", "ramp", "trend", "polarisation", "silence")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


class Rule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An event matches if it meets every condition that is set."""

    name: Annotated[str, Meta(description="What logs and tests call the rule.")] = ""
    urls: Annotated[list[str], Meta(description="Where its alerts go, as Apprise URLs.")] = field(
        default_factory=list
    )
    topics: Annotated[list[str], Meta(description="Only these topics, in any case.")] = field(
        default_factory=list
    )
    directions: Annotated[
        list[str], Meta(description=f"Of {', '.join(DIRECTIONS)}. By default, all but up.")
    ] = field(default_factory=list)
    kinds: Annotated[list[str], Meta(description=f"Only these kinds: {', '.join(KINDS)}.")] = field(
        default_factory=list
    )
    min_severity: Annotated[
        float, Meta(ge=0, description="Only events that affect this many posts beyond the usual.")
    ] = 0
    max_q_value: Annotated[
        float, Meta(gt=0, le=1, description="Only changes of mood with a q_value this small.")
    ] = 1
    failures: Annotated[
        bool, Meta(description="Whether it also gets failed runs and silent sources.")
    ] = False
    digest: Annotated[
        bool, Meta(description="Whether it gets the weekly digest, if `alerts.digest` is set.")
    ] = True

    def __post_init__(self) -> None:
        if not self.urls:
            raise ValueError("a rule needs `urls`")
        _require_among("directions", self.directions, DIRECTIONS)
        _require_among("kinds", self.kinds, KINDS)

    def __repr__(self) -> str:
        return f"Rule(name={self.name!r}, urls=<{len(self.urls)} hidden>)"

    def covers(self, topic: str) -> bool:
        return _allows(self.topics, topic)

    def alerts_on(self, event: Mapping[str, Any]) -> bool:
        """Good news waits for the digest, unless the rule asks for it."""
        return self.matches(event) and (event["direction"] != "up" or bool(self.directions))

    def matches(self, event: Mapping[str, Any]) -> bool:
        """A figure that the event lacks does not hold it back."""
        severity, q_value = event["severity"], event["q_value"]
        # A surge takes the mood's kind once the mood agrees, and is a surge still.
        kinds = [event["kind"], "surge"] if surged(event) else [event["kind"]]
        return (
            self.covers(event["topic"])
            and _allows(self.directions, event["direction"])
            and any(_allows(self.kinds, kind) for kind in kinds)
            and (severity is None or max(severity, 0) >= self.min_severity)
            and (q_value is None or q_value <= self.max_q_value or surged(event))
        )


class AlertSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    urls: Annotated[
        list[str], Meta(description="Where alerts go, as Apprise URLs. They are secrets.")
    ] = field(default_factory=list)
    rules: Annotated[list[Rule], Meta(description="Who else is told, and of which events.")] = (
        field(default_factory=list)
    )
    max_age_days: Annotated[
        int, Meta(ge=1, le=36_500, description="Days after which an event is no longer news.")
    ] = 7
    escalation_factor: Annotated[
        float, Meta(gt=1, description="How many times larger an event must get to alert again.")
    ] = 5
    group_from: Annotated[
        int, Meta(ge=2, description="This many alerts of one kind at once make one message.")
    ] = 5
    report_url: Annotated[
        str, Meta(description="Where alerts link to. By default, the live report while it is up.")
    ] = ""
    digest: Annotated[
        str, Meta(description="The weekday, such as monday, on which a weekly digest is sent.")
    ] = ""

    def __post_init__(self) -> None:
        _require_among("digest", [self.digest] if self.digest else [], WEEKDAYS)
        if self.report_url and not re.fullmatch(r"(https?|file)://\S+", self.report_url):
            raise ValueError(
                "`report_url` is an address without spaces, such as "
                "https://example.com/ghvae/report.html"
            )

    def __repr__(self) -> str:
        return f"AlertSettings(urls=<{len(self.urls)} hidden>, rules={self.rules})"


def surged(event: Mapping[str, Any]) -> bool:
    """Whether the hours raised the event, alone or with the mood."""
    return bool(set(event["signals"] or ()) - {"mood", "trend", "silence"})


def _allows(allowed: Sequence[str], value: str | None) -> bool:
    return not allowed or (value or "").casefold() in map(str.casefold, allowed)


def _require_among(key: str, values: Sequence[str], known: Sequence[str]) -> None:
    for value in values:
        if value.casefold() not in known:
            raise ValueError(f"`{key}` takes {', '.join(known[:-1])} or {known[-1]}, not {value!r}")
