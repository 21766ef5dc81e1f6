"""Waiting alerts, written out for each destination as the tables now tell them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ghvae.alerts import messages, queries
from ghvae.alerts.delivery import Destination
from ghvae.alerts.digest import digest_message
from ghvae.alerts.incidents import KINDS, Incident, facts
from ghvae.alerts.messages import Message
from ghvae.config import Settings
from ghvae.store.session import Session

Row = dict[str, Any]


@dataclass
class Pending:
    alert: Row
    messages: dict[Destination, Message] = field(default_factory=dict)  # those still to send
    is_current: bool = True  # whether what it was queued for is still true


def read_pending(db: Session, settings: Settings, targets: Sequence[Destination]) -> list[Pending]:
    """Those that have not been refused come first, so that a refused one holds up no other."""
    waiting = db.rows("from alerts where status = 'pending'")
    pending = [
        _notice(db, settings, alert, targets) for alert in waiting if alert["kind"] not in KINDS
    ]
    if subjects := [alert["subject"] for alert in waiting if alert["kind"] in KINDS]:
        evidence = defaultdict(list)
        for row in db.rows("from drift_evidence where event_id in ? order by rank", [subjects]):
            evidence[row["event_id"]].append(row)
        pending += [
            _about_incident(incident, alert, evidence[alert["subject"]], settings, targets)
            for incident in queries.read_incidents(db, settings)
            for alert in incident.alerts
            if alert["status"] == "pending"
        ]
    return sorted(pending, key=_turn)


def _turn(pending: Pending) -> tuple[Any, ...]:
    alert = pending.alert
    refusals = alert["attempts"] if alert["last_error"] else 0
    return refusals, alert["created_at"], alert["key"]


def _notice(db: Session, settings: Settings, alert: Row, targets: Sequence[Destination]) -> Pending:
    """A failure, a silence or a digest."""
    lacking = [destination for destination in targets if not destination.has(alert)]
    if alert["kind"] == "digest":
        last_day = queries.digest_day(db, settings)
        if last_day is None or str(last_day) != alert["subject"]:
            return Pending(alert, is_current=False)
        week = queries.read_week(db, settings, last_day)
        digests = {each: digest_message(week, each.rules, settings.alerts) for each in lacking}
        return Pending(alert, {each: digest for each, digest in digests.items() if digest})
    if alert["kind"] == "failure":
        message = messages.failure_message(alert["subject"], alert["message"])
    elif source := queries.read_silences(db, settings).get(alert["key"].removeprefix("silence ")):
        message = messages.silence_message(source)
    else:
        return Pending(alert, is_current=False)
    return Pending(
        alert, {destination: message for destination in lacking if destination.wants_failures}
    )


def _about_incident(
    incident: Incident,
    alert: Row,
    evidence: Sequence[Row],
    settings: Settings,
    targets: Sequence[Destination],
) -> Pending:
    if not incident.may_still_send(alert):
        return Pending(alert, is_current=False)
    event, kind = incident.event, alert["kind"]
    pending = Pending(alert)
    for destination in targets:
        is_due = incident.due(destination, settings.alerts.escalation_factor) == kind
        if is_due and incident.next_for(destination, kind) is alert:
            pending.messages[destination] = _message(
                kind, event, incident.sent_to(destination), evidence, settings
            )
    if event:
        alert["withheld_from"] = [each.digest for each in targets if not each.wants(event)]
        if not alert["delivered_to"]:
            alert |= facts(event)
    return pending


def _message(
    kind: str, event: Row | None, sent: Sequence[Row], evidence: Sequence[Row], settings: Settings
) -> Message:
    if event is None:
        return messages.withdrawal_message(sent[-1])
    shown = [] if kind == "recovery" else evidence
    message = messages.event_message(event, shown, settings.alerts, settings.timezone)
    if kind == "recovery":
        return messages.recovery_message(message, event, sent[-1])
    if kind == "escalation":
        return messages.escalation_message(message, sent[-1])
    if kind == "correction":
        return messages.correction_message(message, sent[-1])
    return message
