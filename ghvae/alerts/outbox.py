"""The outbox. An alert is committed before it is sent, and stays until it has arrived."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from ghvae.alerts import messages, news
from ghvae.alerts.delivery import Destination, destinations
from ghvae.alerts.incidents import KINDS, Incident, facts
from ghvae.alerts.letters import Letter, write_letters
from ghvae.alerts.messages import Message
from ghvae.config import Settings
from ghvae.errors import HomeError
from ghvae.store.home import Home
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

Row = dict[str, Any]

FAILURE_PAUSE = timedelta(hours=23)  # under a day, so that a daily flow's every failure is told
RETRY_FOR = timedelta(days=30)
# One failure may be the message's fault; after more, the destination rests until the next run.
FAILURES_A_RUN = 2


def queue_alerts(home: Home, settings: Settings) -> None:
    """Queue what is news of incidents, the sources that are silent and the digest, each once.

    It compares the tables with the outbox, so it also makes up for a run that was killed.
    """
    receivers = destinations(settings.alerts)
    if not receivers:
        return
    with home.writing() as db:
        rows = []
        for incident in news.read_incidents(db, settings):
            rows += _adopted(incident)
            rows += _due(incident, receivers, settings)
        known = {row["key"] for row in db.rows("select key from alerts")}
        others = [
            _new("silence", about, subject=source["source"])
            for about, source in news.read_silences(db, settings).items()
            if any(receiver.wants_failures for receiver in receivers)
        ]
        if last_day := news.digest_day(db, settings):
            others.append(_new("digest", str(last_day), subject=str(last_day)))
        db.upsert("alerts", rows + [row for row in others if row["key"] not in known])


def queue_failure(home: Home, settings: Settings, flow: str, message: str) -> None:
    """Queue a flow's failure, unless one is waiting or was queued in the last day."""
    receivers = [d for d in destinations(settings.alerts) if d.wants_failures]
    if not receivers:
        return
    now = datetime.now(UTC)
    told = """
        select count(*) from alerts
        where kind = 'failure' and subject = ? and (created_at > ? or delivered_to = [])
            and status != 'dropped'
    """
    try:
        with home.writing() as db:
            if not db.value(told, [flow, now - FAILURE_PAUSE]):
                about = f"{flow} {now.isoformat()}"
                error = f"{now:%Y-%m-%d %H:%M} UTC: {message[:1_000]}"
                db.upsert("alerts", [_new("failure", about, subject=flow, message=error)])
    except HomeError:
        _send_without_outbox(home, receivers, messages.failure_message(flow, message))


def deliver_alerts(home: Home, settings: Settings) -> int:
    """Send what is waiting, and return how many alerts have now reached every destination."""
    receivers = destinations(settings.alerts)
    if not receivers:
        return 0
    with home.locked():
        # The attempt is committed first: a home that cannot record a delivery would repeat it.
        with home.writing() as db:
            letters = _attempted(db, write_letters(db, settings, receivers))
        for receiver in receivers:
            _deliver(home, settings, receiver, letters)
    return sum(letter.alert["status"] == "sent" for letter in letters)


def _due(incident: Incident, receivers: Sequence[Destination], settings: Settings) -> list[Row]:
    """New rows for what some destination lacks, and no waiting alert will tell it."""
    event = incident.event
    owed = {incident.owed(receiver, settings.alerts.escalation_factor) for receiver in receivers}
    waiting = {alert["kind"] for alert in incident.alerts if incident.may_still_send(alert)}
    rows = []
    for kind in KINDS:
        if kind not in owed - waiting or not news.is_news(incident, kind, settings):
            continue
        subject = event["event_id"] if event else incident.alerts[-1]["subject"]
        row = _new(kind, subject, subject=subject)
        if incident.alerts:
            row["key"] += f" {row['created_at'].isoformat()}"
        rows.append((facts(event) if event else incident.alerts[-1]) | row)
    return rows


def _adopted(incident: Incident) -> list[Row]:
    """An older release's alert takes the event as it first is, so that an upgrade is no news."""
    event = incident.event
    if event is None or event["severity"] is None:
        return []
    old = [alert for alert in incident.alerts if alert["severity"] is None]
    for alert in old:
        alert |= {name: value for name, value in facts(event).items() if alert[name] is None}
    return old


def _attempted(db: Transaction, letters: Sequence[Letter]) -> list[Letter]:
    """Close the alerts that have nowhere left to go, and count an attempt for the others."""
    waiting, closed, void = [], [], []
    for letter in letters:
        alert = letter.alert
        if letter.messages and datetime.now(UTC) - alert["created_at"] <= RETRY_FOR:
            alert["attempts"] += 1
            waiting.append(letter)
        elif letter.messages or alert["delivered_to"]:
            arrived = letter.holds and not letter.messages
            closed.append(_sent(alert) if arrived else alert | {"status": "dropped"})
        else:
            void.append(alert["key"])
    if void:
        db.delete("alerts", "key in ?", [void])
    db.upsert("alerts", closed + [letter.alert for letter in waiting])
    return waiting


def _deliver(
    home: Home, settings: Settings, receiver: Destination, letters: Sequence[Letter]
) -> None:
    failures = 0
    for message, batch in _batches(settings, receiver, letters):
        error = receiver.send(message)
        for letter in batch:
            if error:
                letter.alert["last_error"] = error
            else:
                letter.alert["delivered_to"].append(receiver.digest)
                del letter.messages[receiver]
            if not letter.messages:
                letter.alert = _sent(letter.alert)
        with home.writing() as db:
            db.upsert("alerts", [letter.alert for letter in batch])
        if error:
            log.warning("An alert was not delivered. %s The next run tries again.", error)
            failures += 1
            if failures == FAILURES_A_RUN:
                return


def _batches(
    settings: Settings, receiver: Destination, letters: Sequence[Letter]
) -> Iterator[tuple[Message, list[Letter]]]:
    """A destination's messages, each with the alerts that it tells."""
    by_kind = defaultdict(list)
    for letter in letters:
        if receiver in letter.messages:
            by_kind[letter.alert["kind"]].append(letter)
    for kind, alike in by_kind.items():
        topics = {letter.alert["topic"] for letter in alike}
        if kind in KINDS and len(topics) >= settings.alerts.group_from:
            parts = [letter.messages[receiver] for letter in alike]
            yield messages.group_message(parts, settings.alerts), alike
        else:
            yield from ((letter.messages[receiver], [letter]) for letter in alike)


def _new(kind: str, about: str, **columns: Any) -> Row:
    return {
        "key": f"{kind} {about}",
        "kind": kind,
        "status": "pending",
        "created_at": datetime.now(UTC),
        "attempts": 0,
        "delivered_to": [],
        "delivered_at": None,
        "last_error": None,
        "withheld_from": None,
        **columns,
    }


def _sent(alert: Row) -> Row:
    return alert | {"status": "sent", "delivered_at": datetime.now(UTC), "last_error": None}


def _send_without_outbox(home: Home, receivers: Sequence[Destination], message: Message) -> None:
    """For a home that cannot be written. An empty file's time needs no room on a full disk."""
    marker = home.path / ".alerted"
    with suppress(OSError):
        if time.time() - marker.stat().st_mtime < FAILURE_PAUSE.total_seconds():
            return
    errors = [receiver.send(message) for receiver in receivers]
    for error in filter(None, errors):
        log.warning("An alert was not delivered. %s", error)
    if not all(errors):
        with suppress(OSError):
            marker.touch()
