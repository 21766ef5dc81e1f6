"""What the tables hold that someone should hear of: incidents, silent sources and the week."""

from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from ghvae.alerts.digest import Week, last_day_of_week
from ghvae.alerts.incidents import KINDS, Incident, incidents
from ghvae.config import Settings
from ghvae.sql import relation
from ghvae.store.session import Session

Row = dict[str, Any]

# A day's surging hours hold this many times the expected posts while the surge itself goes on.
CLEAR_EXCESS = 2

_TOPICS_WITH_NEWS = """
select topic from drift_events where coalesce(ended_on, 'infinity') >= $oldest
union
select topic from alerts where status = 'pending' or created_at >= $oldest
"""

# Measured up to the latest poll, so that the monitor's own downtime is not a source's silence.
_SILENT = """
select source, last_error, coalesce(last_post_at, first_polled_at) as silent_since
from sources
where epoch(last_polled_at) - epoch(silent_since) > 3600 * silent_after_hours
"""


def read_incidents(db: Session, settings: Settings) -> list[Incident]:
    oldest = _oldest_news(settings)
    topics = db.frame(_TOPICS_WITH_NEWS, {"oldest": oldest})
    if topics.is_empty():
        return []
    alerts = db.rows(
        "from alerts semi join wanted using (topic) where kind in ? order by created_at, key",
        [KINDS],
        wanted=topics,
    )
    return incidents(_events(db, settings, topics, oldest), alerts)


def is_news(incident: Incident, kind: str, settings: Settings) -> bool:
    """Whether an alert of this kind is worth queueing now."""
    event = incident.event
    if event is None or kind == "correction":
        age = datetime.now(UTC) - incident.alerts[-1]["created_at"]
        return age <= timedelta(days=settings.alerts.max_age_days)
    judged = event["judged_through"] or date.min
    detected, latest = event["detected_on"], event["last_alarm_on"]
    alarming = latest >= _today(settings) - timedelta(days=1) and latest > judged
    if kind == "escalation":
        return alarming
    recent = detected >= _oldest_news(settings) and detected > judged
    return recent or (alarming and event["ended_on"] is None)


def read_silences(db: Session, settings: Settings) -> dict[str, Row]:
    """The configured sources that are silent, by a name for this one silence."""
    configured = {source.label for source in settings.sources}
    return {
        f"{row['source']} {row['silent_since'].isoformat()}": row
        for row in db.rows(_SILENT)
        if row["source"] in configured
    }


def digest_day(db: Session, settings: Settings) -> date | None:
    """The last day of the week that the digest is about, once that day has been scored."""
    if not settings.alerts.digest:
        return None
    last_day = last_day_of_week(_today(settings), settings.alerts)
    scores = db.source("drift_scores", last_day)
    scored = db.value(f"select count(*) from {scores} where day >= ?", [last_day])
    return last_day if scored else None


def read_week(db: Session, settings: Settings, last_day: date) -> Week:
    first_day = last_day - timedelta(days=6)
    scores = _scores(db, first_day - timedelta(days=7), last_day)
    topics = db.rows(relation("alerts/week"), {"first_day": first_day}, scores=scores)
    events = [
        event
        for event in _events(db, settings, scores.select("topic").unique(), first_day)
        if event["started_on"] <= last_day
        and event["last_day"] >= first_day
        and event["mark"] != "false-alarm"
    ]
    return Week(last_day, topics, events)


def _events(db: Session, settings: Settings, topics: pl.DataFrame, oldest: date) -> list[Row]:
    params = {"today": _today(settings), "clear_excess": CLEAR_EXCESS}
    return db.rows(relation("alerts/events"), params, wanted=topics, scores=_scores(db, oldest))


def _scores(db: Session, first: date, last: date = date.max) -> pl.DataFrame:
    return db.frame(
        f"""
        select topic, day, n_posts, mean_sentiment, status, q_value
        from {db.source("drift_scores", first, last)} where day between ? and ?
        """,
        [first, last],
    )


def _today(settings: Settings) -> date:
    return datetime.now(ZoneInfo(settings.timezone)).date()


def _oldest_news(settings: Settings) -> date:
    return _today(settings) - timedelta(days=settings.alerts.max_age_days)
