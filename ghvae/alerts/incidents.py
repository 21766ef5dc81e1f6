"""Which alert each destination is due about an incident, given those that it has been sent."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import Any

from ghvae.alerts.delivery import Destination
from ghvae.alerts.settings import AlertSettings

Row = dict[str, Any]

KINDS = ("event", "escalation", "recovery", "correction", "withdrawal")
UNDER_WAY = ("open", "recovering")

_OPPOSITES = ({"up", "down"}, {"polarised", "muted"})
_APART_KINDS = ("trend", "silence")


@dataclass
class Incident:
    event: Row | None  # of sql/alerts/events.sql; None once it has been withdrawn
    alerts: list[Row] = field(default_factory=list)  # its rows of `alerts`, oldest first

    def sent_to(self, destination: Destination) -> list[Row]:
        return [alert for alert in self.alerts if destination.has(alert)]

    def due(self, destination: Destination, escalation_factor: float) -> str | None:
        """Which of KINDS the destination lacks, however old that is."""
        event, sent = self.event, self.sent_to(destination)
        last = sent[-1] if sent and sent[-1]["kind"] != "withdrawal" else None
        if event is None:
            return "withdrawal" if last and last["event_state"] else None
        if last and {last["event_direction"], event["direction"]} in _OPPOSITES:
            return "correction"
        if event["silenced"]:
            return None
        if last and last["event_state"] in UNDER_WAY and event["state"] not in UNDER_WAY:
            return "recovery"
        if not destination.wants(event):
            return None
        if not last:
            return "event" if sent or self._is_open_to(destination) else None
        is_back = last["event_state"] == "recovered"
        is_worse = is_back or _has_grown(event, sent, escalation_factor)
        return "escalation" if is_worse and event["state"] == "open" else None

    def is_recent(self, kind: str, settings: AlertSettings, today: date) -> bool:
        """Whether an alert of this kind is still worth queueing."""
        event, max_age = self.event, timedelta(days=settings.max_age_days)
        if event is None or kind == "correction":
            return datetime.now(UTC) - self.alerts[-1]["created_at"] <= max_age
        if kind == "recovery":
            return True
        # What an upgrade or a rescore finds in days that had been judged is old.
        since = max(today - max_age, (event["judged_through"] or date.min) + timedelta(1))
        if kind == "escalation":
            return event["latest_day"] >= since
        is_alarming = event["last_alarm_on"] >= max(since, today - timedelta(1))
        return event["detected_on"] >= since or (is_alarming and event["state"] in UNDER_WAY)

    def may_still_send(self, alert: Row) -> bool:
        """Whether an alert is waiting, and says the same as it said to those who have it."""
        if alert["status"] != "pending":
            return False
        if self.event is None:
            return alert["kind"] == "withdrawal"
        is_reversed = {alert["event_direction"], self.event["direction"]} in _OPPOSITES
        return (
            alert["kind"] != "withdrawal"
            and alert["subject"] == self.event["event_id"]
            and not (is_reversed and alert["delivered_to"])
        )

    def next_for(self, destination: Destination, kind: str) -> Row | None:
        """The latest waiting alert of a kind that the destination lacks."""
        lacked = (a for a in self.alerts[::-1] if a["kind"] == kind and not destination.has(a))
        return next(filter(self.may_still_send, lacked), None)

    def _is_open_to(self, destination: Destination) -> bool:
        """A destination that is added later gets no alert that has gone out already."""
        sent = [a for a in self.alerts if (a["kind"], a["status"]) == ("event", "sent")]
        return not sent or destination.digest in (sent[-1]["withheld_from"] or ())


def incidents(events: Sequence[Row], alerts: Sequence[Row]) -> list[Incident]:
    """Join events and alerts. An alert whose event has gone passes to one on the same days."""
    by_id = {event["event_id"]: Incident(event) for event in events}
    by_topic = defaultdict(list)
    for event in events:
        by_topic[event["topic"]].append(event)
    for alert in alerts:
        event_id = alert["subject"]
        if event_id not in by_id and alert["delivered_to"]:
            successors = [event for event in by_topic[alert["topic"]] if _succeeds(event, alert)]
            successors.sort(key=lambda event: event["direction"] != alert["event_direction"])
            event_id = successors[0]["event_id"] if successors else event_id
        by_id.setdefault(event_id, Incident(None)).alerts.append(alert)
    return list(by_id.values())


def facts(event: Row) -> Row:
    """What an alert keeps of its event, to see later what has changed. It keeps no words."""
    kept = ("topic", "started_on", "detected_on", "severity", "theme_id")
    renamed = {f"event_{name}": event[name] for name in ("kind", "direction", "state")}
    return {name: event[name] for name in kept} | renamed


def _succeeds(event: Row, alert: Row) -> bool:
    kinds, themes = {alert["event_kind"], event["kind"]}, {alert["theme_id"], event["theme_id"]}
    return (
        alert["started_on"] <= (event["ended_on"] or date.max)
        and alert["detected_on"] >= event["started_on"] - timedelta(days=1)
        and (len(kinds) == 1 or kinds.isdisjoint(_APART_KINDS))
        and len(themes - {None}) <= 1
    )


def _has_grown(event: Row, sent: Sequence[Row], factor: float) -> bool:
    """Each step is longer than the last, so that no incident takes more than a few alerts."""
    before = [alert["severity"] for alert in sent if alert["severity"] is not None]
    steps = 1 + sum(alert["kind"] == "escalation" for alert in sent)
    return bool(before) and (event["severity"] or 0) >= steps * factor * max(1, *before)
