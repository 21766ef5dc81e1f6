"""Rows put straight into a home's tables, and the alerts that follow from them."""

from datetime import UTC, datetime, time, timedelta

from ghvae.alerts.outbox import deliver_alerts, queue_alerts
from ghvae.alerts.settings import AlertSettings
from ghvae.config import Settings
from ghvae.connectors.settings import Source

NOW = datetime.now(UTC)


def sending_to(*hooks, **alerts):
    return Settings(
        alerts=AlertSettings(urls=[hook.apprise_url for hook in hooks], **alerts),
        sources=[Source(name="inbox", path="inbox")],
    )


def run(home, *hooks, **alerts):
    queue_alerts(home, sending_to(*hooks, **alerts))
    return deliver_alerts(home, sending_to(*hooks, **alerts))


def told(hook):
    return [(message["alert"], message.get("event_id")) for message in hook.messages]


def ago(days):
    return NOW.date() - timedelta(days=days)


def put(home, table, *rows):
    with home.writing() as db:
        db.upsert(table, rows)


def remove(home, table):
    with home.writing() as db:
        db.delete(table, "true")


def outbox(home):
    with home.reading() as db:
        return db.rows("from alerts order by key")


def event(event_id, days_ago, **columns):
    day = ago(days_ago)
    about = {"event_id": event_id, "topic": "phones", "title": "Cannot log in"}
    about["summary"] = f"Cannot log in. Summary of {event_id}."
    about["state"] = "recovered" if columns.get("ended_on", day) else "open"
    about |= {"kind": "shift", "direction": "down", "severity": 20.0, "signals": ["mood"]}
    about["alarmed_at"] = datetime.combine(day, time(12), UTC)
    return (
        about
        | {"started_on": day, "detected_on": day, "ended_on": day, "latest_day": day}
        | columns
    )
