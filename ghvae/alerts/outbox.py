"""The outbox. An alert is committed before it is sent, and stays until it has arrived."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from ghvae.alerts import messages, queries
from ghvae.alerts.delivery import Destination, destinations
from ghvae.alerts.incidents import KINDS, Incident, facts
from ghvae.alerts.links import with_live_report
from ghvae.alerts.messages import Message
from ghvae.alerts.pending import Pending, read_pending
from ghvae.config import Settings
from ghvae.errors import HomeError
from ghvae.sql import relation
from ghvae.store.home import Home
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

Row = dict[str, Any]

FAILURE_PAUSE = timedelta(hours=23)  # under a day, so that a daily flow's every failure is sent
RETRY_FOR = timedelta(days=30)
# One failure may be the message's fault; after more, the destination rests until the next run.
FAILURES_A_RUN = 2


def queue_alerts(home: Home, settings: Settings) -> None:
    """Queue what is due about incidents, silent sources and the week, each once.

    It compares the tables with the outbox, so it also makes up for a run that was killed.
    """
    targets = destinations(settings.alerts)
    if not targets:
        return
    with home.writing() as db:
        rows = []
        for incident in queries.read_incidents(db, settings):
            rows += _due(incident, targets, settings)
        known = {row["key"] for row in db.rows("select key from alerts")}
        others = [
            _new("silence", about, subject=source["source"])
            for about, source in queries.read_silences(db, settings).items()
            if any(destination.wants_failures for destination in targets)
        ]
        if last_day := queries.digest_day(db, settings):
            others.append(_new("digest", str(last_day), subject=str(last_day)))
        db.upsert("alerts", rows + [row for row in others if row["key"] not in known])


def queue_failure(home: Home, settings: Settings, flow: str, message: str) -> None:
    """Queue a flow's failure, unless one is waiting or was queued in the last day."""
    targets = [d for d in destinations(settings.alerts) if d.wants_failures]
    if not targets:
        return
    now = datetime.now(UTC)
    recent = {"flow": flow, "since": now - FAILURE_PAUSE}
    try:
        with home.writing() as db:
            if not db.value(relation("alerts/recent_failures"), recent):
                about = f"{flow} {now.isoformat()}"
                error = f"{now:%Y-%m-%d %H:%M} UTC: {message[:1_000]}"
                db.upsert("alerts", [_new("failure", about, subject=flow, message=error)])
    except HomeError:
        _send_without_outbox(home, targets, messages.failure_message(flow, message))


def deliver_alerts(home: Home, settings: Settings) -> int:
    """Send what is waiting, and return how many alerts have now reached every destination."""
    targets = destinations(settings.alerts)
    if not targets:
        return 0
    settings = with_live_report(home, settings)
    with home.locked():
        # The attempt is committed first: a home that cannot record a delivery would repeat it.
        with home.writing() as db:
            queue = _attempted(db, read_pending(db, settings, targets))
        for destination in targets:
            _deliver(home, settings, destination, queue)
    return sum(pending.alert["status"] == "sent" for pending in queue)


def catch_up(db: Transaction, settings: Settings) -> None:
    """Have the alerts that were sent describe their events as they now are, so that none follows.

    An upgrade calls this, since what it changes has not happened in the world.
    """
    rows = [
        alert | (facts(incident.event) if incident.event else {"event_state": None})
        for incident in queries.read_incidents(db, settings)
        for alert in incident.alerts
        if alert["delivered_to"]
    ]
    db.upsert("alerts", rows)


def _due(incident: Incident, targets: Sequence[Destination], settings: Settings) -> list[Row]:
    """New rows for what some destination lacks, and no waiting alert will bring it."""
    event, today = incident.event, queries.today(settings)
    due = {
        kind
        for target in targets
        if (kind := incident.due(target, settings.alerts.escalation_factor))
        and not incident.next_for(target, kind)
    }
    rows = []
    for kind in KINDS:
        if kind not in due or not incident.is_recent(kind, settings.alerts, today):
            continue
        subject = event["event_id"] if event else incident.alerts[-1]["subject"]
        row = _new(kind, subject, subject=subject)
        if incident.alerts:
            row["key"] += f" {row['created_at'].isoformat()}"
        rows.append((facts(event) if event else incident.alerts[-1]) | row)
    return rows


def _attempted(db: Transaction, queue: Sequence[Pending]) -> list[Pending]:
    """Close the alerts that have nowhere left to go, and count an attempt for the others."""
    waiting, closed, void = [], [], []
    for pending in queue:
        alert = pending.alert
        if pending.messages and datetime.now(UTC) - alert["created_at"] <= RETRY_FOR:
            alert["attempts"] += 1
            waiting.append(pending)
        elif pending.messages or alert["delivered_to"]:
            arrived = pending.is_current and not pending.messages
            closed.append(_sent(alert) if arrived else alert | {"status": "dropped"})
        else:
            void.append(alert["key"])
    if void:
        db.delete("alerts", "key in ?", [void])
    db.upsert("alerts", closed + [pending.alert for pending in waiting])
    return waiting


def _deliver(
    home: Home, settings: Settings, destination: Destination, queue: Sequence[Pending]
) -> None:
    failures = 0
    for message, batch in _batches(settings, destination, queue):
        error = destination.send(message)
        for pending in batch:
            if error:
                pending.alert["last_error"] = error
            else:
                pending.alert["delivered_to"].append(destination.digest)
                del pending.messages[destination]
            if not pending.messages:
                pending.alert = _sent(pending.alert)
        with home.writing() as db:
            db.upsert("alerts", [pending.alert for pending in batch])
        if error:
            log.warning("An alert was not delivered. %s The next run tries again.", error)
            failures += 1
            if failures == FAILURES_A_RUN:
                return


def _batches(
    settings: Settings, destination: Destination, queue: Sequence[Pending]
) -> Iterator[tuple[Message, list[Pending]]]:
    """A destination's messages, each with the alerts that it covers."""
    by_kind = defaultdict(list)
    for pending in queue:
        if destination in pending.messages:
            by_kind[pending.alert["kind"]].append(pending)
    for kind, alike in by_kind.items():
        if kind in KINDS and len(alike) >= settings.alerts.group_from:
            parts = [pending.messages[destination] for pending in alike]
            yield messages.group_message(parts, settings.alerts), alike
        else:
            yield from ((pending.messages[destination], [pending]) for pending in alike)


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


def _send_without_outbox(home: Home, targets: Sequence[Destination], message: Message) -> None:
    """For a home that cannot be written. An empty file's time needs no room on a full disk."""
    marker = home.path / ".alerted"
    with suppress(OSError):
        if time.time() - marker.stat().st_mtime < FAILURE_PAUSE.total_seconds():
            return
    errors = [destination.send(message) for destination in targets]
    for error in filter(None, errors):
        log.warning("An alert was not delivered. %s", error)
    if not all(errors):
        with suppress(OSError):
            marker.touch()
