"""The outbox. An alert is committed before it is sent, and stays until it has arrived."""

import logging
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from ghvae.alerts import messages
from ghvae.alerts.messages import Destination, Message
from ghvae.config import Settings
from ghvae.errors import HomeError
from ghvae.store.home import Home
from ghvae.store.session import Session

log = logging.getLogger(__name__)

Row = dict[str, Any]

FAILURE_PAUSE = timedelta(hours=23)  # under a day, so that a daily flow's every failure is told
RETRY_FOR = timedelta(days=30)
# One failure may be the message's fault; after more, the destination rests until the next run.
FAILURES_A_RUN = 2

# Rescoring may put another event in the place of one that was told, and that is no news.
_NEWS = """
select event_id as subject, topic, started_on, detected_on
from drift_events as event
where (
    detected_on >= $oldest
    or ended_on is null and topic in (
        select topic from drift_scores where day >= $lately and status = 'drift'
    )
) and not exists (
    from alerts
    where alerts.kind = 'event' and alerts.topic = event.topic and (
        alerts.subject = event.event_id
        or len(alerts.delivered_to) > 0
        and alerts.subject not in (select event_id from drift_events)
        and alerts.started_on <= coalesce(event.ended_on, 'infinity')
        and alerts.detected_on >= event.started_on - 1
    )
)
order by detected_on, topic
"""

# Measured up to the latest poll, so that the monitor's own downtime is not a source's silence.
_SILENT = """
select source, last_error, coalesce(last_post_at, first_polled_at) as silent_since
from sources
where epoch(last_polled_at) - epoch(silent_since) > 3600 * silent_after_hours
"""


def queue_alerts(home: Home, settings: Settings) -> None:
    """Queue the events that are news and the sources that are silent, each once.

    It compares the tables with the outbox, so it also makes up for a run that was killed.
    """
    if not settings.alerts.urls:
        return
    today = datetime.now(ZoneInfo(settings.timezone)).date()
    days = {
        "oldest": today - timedelta(days=settings.alerts.max_age_days),
        "lately": today - timedelta(days=1),
    }
    with home.writing() as db:
        rows = [_new("event", event["subject"], **event) for event in db.rows(_NEWS, days)]
        rows += [
            _new("silence", about, subject=source["source"])
            for about, source in _silences(db, settings).items()
        ]
        known = {row["key"] for row in db.rows("select key from alerts")}
        db.upsert("alerts", [row for row in rows if row["key"] not in known])


def queue_failure(home: Home, settings: Settings, flow: str, message: str) -> None:
    """Queue a flow's failure, unless one is waiting or was queued in the last day."""
    if not settings.alerts.urls:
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
        _send_without_outbox(home, settings, messages.failure_message(flow, message))


def deliver_alerts(home: Home, settings: Settings) -> int:
    """Send what is waiting, and return how many alerts have now reached every destination."""
    destinations = messages.destinations(settings.alerts)
    if not destinations:
        return 0
    failures: Counter[Destination] = Counter()
    sent = 0
    with home.locked():
        with home.reading() as db:
            waiting = db.rows(
                "from alerts where status = 'pending' order by attempts, created_at, key"
            )
        for alert in waiting:
            if any(failures[destination] < FAILURES_A_RUN for destination in destinations):
                sent += _deliver(home, settings, alert, destinations, failures)
    return sent


def _deliver(
    home: Home,
    settings: Settings,
    alert: Row,
    destinations: list[Destination],
    failures: Counter[Destination],
) -> bool:
    # The attempt is committed first: a home that cannot record a delivery would repeat it hourly.
    with home.writing() as db:
        message = _message(db, settings, alert)
        if message is None and not alert["delivered_to"]:
            db.delete("alerts", "key = ?", [alert["key"]])
            return False
        if message is None or datetime.now(UTC) - alert["created_at"] > RETRY_FOR:
            db.upsert("alerts", [alert | {"status": "dropped"}])
            return False
        alert["attempts"] += 1
        db.upsert("alerts", [alert])

    owed = {destination.digest for destination in destinations} - set(alert["delivered_to"])
    for destination in destinations:
        if destination.digest not in owed or failures[destination] >= FAILURES_A_RUN:
            continue
        if error := destination.send(message):
            log.warning("An alert was not delivered. %s The next run tries again.", error)
            failures[destination] += 1
            alert["last_error"] = error
        else:
            owed.remove(destination.digest)
            alert["delivered_to"].append(destination.digest)
    if not owed:
        alert |= {"status": "sent", "delivered_at": datetime.now(UTC), "last_error": None}
    with home.writing() as db:
        db.upsert("alerts", [alert])
    return not owed


def _message(db: Session, settings: Settings, alert: Row) -> Message | None:
    """The alert as the tables now tell it, or None if it is no longer true."""
    if alert["kind"] == "failure":
        return messages.failure_message(alert["subject"], alert["message"])
    if alert["kind"] == "silence":
        source = _silences(db, settings).get(alert["key"].removeprefix("silence "))
        return messages.silence_message(source) if source else None
    event_id = [alert["subject"]]
    events = db.rows("from drift_events where event_id = ?", event_id)
    evidence = db.rows("from drift_evidence where event_id = ? order by rank", event_id)
    return messages.event_message(events[0], evidence) if events else None


def _silences(db: Session, settings: Settings) -> dict[str, Row]:
    """The configured sources that are silent, by a name for this one silence."""
    configured = {source.label for source in settings.sources}
    return {
        f"{row['source']} {row['silent_since'].isoformat()}": row
        for row in db.rows(_SILENT)
        if row["source"] in configured
    }


def _new(kind: str, about: str, **columns: Any) -> Row:
    return {
        "key": f"{kind} {about}",
        "kind": kind,
        "status": "pending",
        "created_at": datetime.now(UTC),
        "attempts": 0,
        "delivered_to": [],
        **columns,
    }


def _send_without_outbox(home: Home, settings: Settings, message: Message) -> None:
    """For a home that cannot be written. An empty file's time needs no room on a full disk."""
    marker = home.path / ".alerted"
    with suppress(OSError):
        if time.time() - marker.stat().st_mtime < FAILURE_PAUSE.total_seconds():
            return
    errors = [destination.send(message) for destination in messages.destinations(settings.alerts)]
    for error in filter(None, errors):
        log.warning("An alert was not delivered. %s", error)
    if not all(errors):
        with suppress(OSError):
            marker.touch()
