"""Read what alerts are about: incidents, silent sources and the week."""

from datetime import date, datetime, timedelta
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
KNOWN_ENDED = timedelta(14)  # an event is known to have ended within this long of its last day


def today(settings: Settings) -> date:
    return datetime.now(ZoneInfo(settings.timezone)).date()


def read_incidents(db: Session, settings: Settings) -> list[Incident]:
    since = today(settings) - timedelta(days=settings.alerts.max_age_days) - KNOWN_ENDED
    topics = db.frame(relation("alerts/topics"), {"since": since})
    if topics.is_empty():
        return []
    query = "from alerts semi join wanted using (topic) where kind in ? order by created_at, key"
    return incidents(_events(db, settings, topics, since), db.rows(query, [KINDS], wanted=topics))


def read_silences(db: Session, settings: Settings) -> dict[str, Row]:
    """The configured sources that are silent, by a name for this one silence."""
    configured = {source.label for source in settings.sources}
    return {
        f"{row['source']} {row['silent_since'].isoformat()}": row
        for row in db.rows(relation("alerts/silent_sources"))
        if row["source"] in configured
    }


def digest_day(db: Session, settings: Settings) -> date | None:
    """The last day of the week that the digest is about, once that day has been scored."""
    if not settings.alerts.digest:
        return None
    last_day = last_day_of_week(today(settings), settings.alerts)
    scores = db.source("drift_scores", last_day)
    scored = db.value(f"select count(*) from {scores} where day >= ?", [last_day])
    return last_day if scored else None


def read_week(db: Session, settings: Settings, last_day: date) -> Week:
    since, before = last_day - timedelta(days=6), last_day - timedelta(days=13)
    scores = _scores(db, before, last_day)
    events = [
        event
        for event in _events(db, settings, scores.select("topic").unique(), since)
        if event["started_on"] <= last_day
        and event["last_day"] >= before
        and event["mark"] != "false-alarm"
    ]
    week = {"since": since, "until": last_day}
    return Week(
        last_day,
        db.rows(relation("alerts/week"), {"since": since}, scores=scores),
        [event for event in events if event["last_day"] >= since],
        [event for event in events if event["last_day"] < since],
        db.rows(relation("alerts/week_themes"), week),
        db.rows(relation("alerts/week_releases"), week),
    )


def _events(db: Session, settings: Settings, topics: pl.DataFrame, since: date) -> list[Row]:
    params = {"today": today(settings), "clear_excess": CLEAR_EXCESS}
    return db.rows(relation("alerts/events"), params, wanted=topics, scores=_scores(db, since))


def _scores(db: Session, first: date, last: date = date.max) -> pl.DataFrame:
    columns = "topic, day, n_posts, mean_sentiment, status, q_value"
    scores = db.source("drift_scores", first, last)
    return db.frame(f"select {columns} from {scores} where day between ? and ?", [first, last])
