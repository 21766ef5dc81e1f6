"""Waiting alerts, written out for each destination as the tables now tell them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ghvae.alerts import messages, news
from ghvae.alerts.delivery import Destination
from ghvae.alerts.digest import digest_message
from ghvae.alerts.incidents import KINDS, Incident, facts
from ghvae.alerts.messages import Message
from ghvae.config import Settings
from ghvae.store.session import Session

Row = dict[str, Any]


@dataclass
class Letter:
    alert: Row
    messages: dict[Destination, Message] = field(default_factory=dict)  # those still to send
    holds: bool = True  # whether what it was queued for is still true


def write_letters(
    db: Session, settings: Settings, receivers: Sequence[Destination]
) -> list[Letter]:
    """Those that have not been refused come first, so that a refused one holds up no other."""
    waiting = db.rows("from alerts where status = 'pending'")
    letters = [
        _notice(db, settings, alert, receivers) for alert in waiting if alert["kind"] not in KINDS
    ]
    if subjects := [alert["subject"] for alert in waiting if alert["kind"] in KINDS]:
        evidence = defaultdict(list)
        for row in db.rows("from drift_evidence where event_id in ? order by rank", [subjects]):
            evidence[row["event_id"]].append(row)
        letters += [
            _about_incident(incident, alert, evidence[alert["subject"]], settings, receivers)
            for incident in news.read_incidents(db, settings)
            for alert in incident.alerts
            if alert["status"] == "pending"
        ]
    return sorted(letters, key=_turn)


def _turn(letter: Letter) -> tuple[Any, ...]:
    alert = letter.alert
    refusals = alert["attempts"] if alert["last_error"] else 0
    return refusals, alert["created_at"], alert["key"]


def _notice(
    db: Session, settings: Settings, alert: Row, receivers: Sequence[Destination]
) -> Letter:
    """A failure, a silence or a digest."""
    lacking = [receiver for receiver in receivers if receiver.digest not in alert["delivered_to"]]
    if alert["kind"] == "digest":
        last_day = news.digest_day(db, settings)
        if last_day is None or str(last_day) != alert["subject"]:
            return Letter(alert, holds=False)
        week = news.read_week(db, settings, last_day)
        digests = {each: digest_message(week, each.rules, settings.alerts) for each in lacking}
        return Letter(alert, {each: digest for each, digest in digests.items() if digest})
    if alert["kind"] == "failure":
        message = messages.failure_message(alert["subject"], alert["message"])
    elif source := news.read_silences(db, settings).get(alert["key"].removeprefix("silence ")):
        message = messages.silence_message(source)
    else:
        return Letter(alert, holds=False)
    return Letter(alert, {receiver: message for receiver in lacking if receiver.wants_failures})


def _about_incident(
    incident: Incident,
    alert: Row,
    evidence: Sequence[Row],
    settings: Settings,
    receivers: Sequence[Destination],
) -> Letter:
    if not incident.may_still_send(alert):
        return Letter(alert, holds=False)
    event, kind = incident.event, alert["kind"]
    letter = Letter(alert)
    for receiver in receivers:
        if incident.owed(receiver, settings.alerts.escalation_factor) == kind:
            letter.messages[receiver] = _message(
                kind, event, incident.told(receiver), evidence, settings
            )
    if event:
        alert["withheld_from"] = [each.digest for each in receivers if not each.wants(event)]
        if not alert["delivered_to"]:
            alert |= facts(event)
    return letter


def _message(
    kind: str, event: Row | None, told: Sequence[Row], evidence: Sequence[Row], settings: Settings
) -> Message:
    if event is None:
        return messages.withdrawal_message(told[-1])
    message = messages.event_message(event, evidence, settings.alerts, settings.timezone)
    if kind == "escalation":
        return messages.escalation_message(message, told[-1])
    if kind == "correction":
        return messages.correction_message(message, told[-1])
    return message
