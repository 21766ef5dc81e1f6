"""Read topics, events, days and hours, opening only the files of the days that are asked for."""

from datetime import date, datetime

import polars as pl

from ghvae import sql
from ghvae.config import Settings
from ghvae.detection.events.wording import has_stars
from ghvae.errors import InputError
from ghvae.names import unknown
from ghvae.report.facts import Row, Span
from ghvae.store.session import Session

TABLES = (  # those behind the events and the charts
    *("topics", "segments", "drift_scores", "surge_days", "drift_hours", "marked_days"),
    *("drift_events", "drift_evidence"),
)
CONTEXT_DAYS = 42  # drawn before a period, and before an event
FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(2199, 12, 31)  # that may be asked for

_SPAN_VIEWS = {
    "days": {"scores": "drift_scores", "counts": "surge_days", "segments": "segments"},
    "totals": {"scores": "drift_scores", "segments": "segments"},
    "themes": {"theme_days": "theme_days"},
}


def chosen_topics(db: Session, names: tuple[str, ...] = ()) -> pl.DataFrame:
    """The rows of `topics` with these names, or all, and whether each is rated in `stars`."""
    topics = db.frame(
        "select topic, first_day, last_day, scored_through, scale from topics order by topic"
    )
    for name in names:
        if name not in topics["topic"]:
            raise unknown("topic", name, topics["topic"])
    topics = topics.with_columns(stars=pl.Series(map(has_stars, topics["scale"]), dtype=pl.Boolean))
    return topics.filter(pl.col("topic").is_in(names)) if names else topics


def checked_span(first: date, last: date) -> Span:
    if last < first:
        raise InputError(f"The period ends on {last}, before it begins on {first}.")
    if first < FIRST_DAY or last > LAST_DAY:
        raise InputError(f"A day must be from {FIRST_DAY} to {LAST_DAY}. Check the year.")
    return Span(first, last)


def read_events(db: Session, topics: pl.DataFrame, since: date, until: date) -> pl.DataFrame:
    period = {"since": since, "until": until}
    return db.frame(sql.relation("report/events"), period, chosen=topics.select("topic", "stars"))


def read_days(db: Session, spans: pl.DataFrame) -> pl.DataFrame:
    return read_spans(db, "days", spans)


def read_spans(db: Session, query: str, spans: pl.DataFrame) -> pl.DataFrame:
    """`spans` has each `topic` with its `first_day` and `last_day`."""
    first = min(spans["first_day"].drop_nulls(), default=LAST_DAY)
    last = max(spans["last_day"].drop_nulls(), default=LAST_DAY)
    for view, table in _SPAN_VIEWS[query].items():
        db.execute(
            f"create or replace temp view span_{view} as from {db.source(table, first, last)} "
            f"where day between '{first}' and '{last}'"
        )
    return db.frame(sql.relation(f"report/{query}"), spans=spans)


def read_hours(db: Session, spans: pl.DataFrame, zone: str) -> pl.DataFrame:
    hours = db.frame(sql.relation("report/hours"), spans=spans)
    return hours.with_columns(pl.col("hour").dt.convert_time_zone(zone).dt.replace_time_zone(None))


def stale_sources(db: Session, settings: Settings, now: datetime) -> list[Row]:
    configured = [source.label for source in settings.sources]
    params = {"configured": configured, "now": now}
    return db.rows(sql.relation("report/stale_sources"), params) if configured else []
