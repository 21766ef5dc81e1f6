"""What each destination has yet to hear of an incident, given what it has been told."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from ghvae.alerts.delivery import Destination

Row = dict[str, Any]

KINDS = ("event", "escalation", "correction", "withdrawal")

_OPPOSITES = ({"up", "down"}, {"polarised", "muted"})


@dataclass
class Incident:
    event: Row | None  # None once it has been withdrawn
    alerts: list[Row] = field(default_factory=list)  # its rows of `alerts`, oldest first

    def told(self, destination: Destination) -> list[Row]:
        return [alert for alert in self.alerts if destination.digest in alert["delivered_to"]]

    def owed(self, destination: Destination, escalation_factor: float) -> str | None:
        """Which of KINDS the destination lacks, whether or not that is still news."""
        event, told = self.event, self.told(destination)
        believes = bool(told) and told[-1]["kind"] != "withdrawal"
        if event is None:
            # An alert of an older release has no kind, and its event may go with the upgrade.
            return "withdrawal" if believes and told[-1]["event_kind"] else None
        if believes and {told[-1]["event_direction"], event["direction"]} in _OPPOSITES:
            return "correction"
        if event["silenced"] or not destination.wants(event):
            return None
        if believes:
            return "escalation" if _is_much_worse(event, told, escalation_factor) else None
        return "event" if told or self._is_open_to(destination) else None

    def may_still_send(self, alert: Row) -> bool:
        """Whether an alert is waiting, and tells the same as it told those who have it."""
        if alert["status"] != "pending":
            return False
        if self.event is None:
            return alert["kind"] == "withdrawal"
        reversed_since = {alert["event_direction"], self.event["direction"]} in _OPPOSITES
        return (
            alert["kind"] != "withdrawal"
            and alert["subject"] == self.event["event_id"]
            and not (reversed_since and alert["delivered_to"])
        )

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
            heirs = [event for event in by_topic[alert["topic"]] if _succeeds(event, alert)]
            heirs.sort(key=lambda event: event["direction"] != alert["event_direction"])
            event_id = heirs[0]["event_id"] if heirs else event_id
        by_id.setdefault(event_id, Incident(None)).alerts.append(alert)
    return list(by_id.values())


def facts(event: Row) -> Row:
    """What an alert keeps of its event, to tell later whether it still holds."""
    kept = ("topic", "started_on", "detected_on", "severity", "worst_hour")
    renamed = {"event_kind": event["kind"], "event_direction": event["direction"]}
    return {name: event[name] for name in kept} | renamed


def _succeeds(event: Row, alert: Row) -> bool:
    return (
        alert["started_on"] <= (event["ended_on"] or date.max)
        and alert["detected_on"] >= event["started_on"] - timedelta(days=1)
        and (alert["event_kind"] == "trend") == (event["kind"] == "trend")
    )


def _is_much_worse(event: Row, told: Sequence[Row], factor: float) -> bool:
    """Severity is a sum, which grows as an event merely lasts, so its pace must grow as well."""
    for measure in ("severity", "worst_hour"):
        before = [alert[measure] for alert in told if alert[measure] is not None]
        if not before or (event[measure] or 0) < factor * max(1, *before):
            return False
    return True
