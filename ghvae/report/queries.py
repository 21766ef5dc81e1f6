"""Read what the report shows, from a bounded part of the home's history."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

import polars as pl

from ghvae import sql
from ghvae.config import Settings
from ghvae.errors import InputError
from ghvae.names import unknown
from ghvae.report.facts import Demo, Facts, Row, Span
from ghvae.store.session import Session

TABLES = (  # all that the report reads, but for `sources`
    *("topics", "segments", "drift_scores", "surge_days", "drift_hours", "marked_days"),
    *("drift_events", "drift_evidence"),
)
PERIOD_DAYS = 7
MAX_TOPICS = 1_000
MAX_EVENTS = 500
DEFAULT_DAYS = 731  # of history, unless a period is chosen
MAX_POINTS = 90_000  # topics times days
MAX_HOURLY_TOPICS = 200
CONTEXT_DAYS = 42  # drawn before a chosen period, and before an event
SILENCE_SHOWN = 28  # days drawn after a topic's last post
FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(2199, 12, 31)  # that may be asked for


@dataclass(frozen=True)
class Scope:
    """What a report is about. By default: all topics, in the last week that was scored."""

    topics: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None

    @property
    def has_period(self) -> bool:
        return bool(self.since or self.until)


def read_facts(db: Session, settings: Settings, scope: Scope, now: datetime) -> Facts:
    topics = chosen_topics(db, scope.topics)
    through = max(topics["scored_through"].drop_nulls(), default=None)
    period = _period(scope, through or max(topics["last_day"].drop_nulls(), default=now.date()))
    events = read_events(db, topics, period.first, scope.until or LAST_DAY)
    if scope.has_period:
        events = events.filter("in_period")
    shown = _spans(_most_eventful(topics, events), events, scope, period, now.date())
    drawn = events.join(shown.select("topic", start="first_day"), on="topic", maintain_order="left")
    drawn = drawn.filter(pl.col("in_period") | (pl.col("last_day") >= pl.col("start")))
    drawn = drawn.head(MAX_EVENTS)
    compared = shown.with_columns(first_day=period.before.first, last_day=period.last)
    return Facts(
        period=period,
        period_is_chosen=scope.has_period,
        topics=shown.select("topic", "scored_through", last_day="last_post_on").to_dicts(),
        totals=_over(db, "totals", compared, since=period.first).to_dicts(),
        days=read_days(db, shown),
        hours=read_hours(db, shown.head(MAX_HOURLY_TOPICS), settings.timezone),
        events=drawn.to_dicts(),
        evidence=_evidence(db, drawn),
        eventful=set(events.filter("in_period", ~pl.col("explained"))["topic"]),
        # A source's name may be that of another client.
        stale_sources=[] if scope.topics or scope.until else stale_sources(db, settings, now),
        all_topics=len(topics),
        all_events=len(events),
        through=through,
        written_at=now,
        simulated=bool(db.load(Demo).simulated),
        mixed=db.load(Demo).mixed,
        false_alarm_rate=settings.false_alarm_rate,
        min_posts=settings.min_posts,
    )


def chosen_topics(db: Session, names: tuple[str, ...] = ()) -> pl.DataFrame:
    """The rows of `topics` with these names, or all."""
    topics = db.frame("select topic, first_day, last_day, scored_through from topics order by 1")
    for name in names:
        if name not in topics["topic"]:
            raise unknown("topic", name, topics["topic"])
    return topics.filter(pl.col("topic").is_in(names)) if names else topics


def checked_span(first: date, last: date) -> Span:
    if last < first:
        raise InputError(f"The period ends on {last}, before it begins on {first}.")
    if first < FIRST_DAY or last > LAST_DAY:
        raise InputError(f"A day must be from {FIRST_DAY} to {LAST_DAY}. Check the year.")
    return Span(first, last)


def read_events(db: Session, topics: pl.DataFrame, since: date, until: date) -> pl.DataFrame:
    period = {"since": since, "until": until}
    return db.frame(sql.relation("report/events"), period, chosen=topics.select("topic"))


def read_days(db: Session, spans: pl.DataFrame) -> pl.DataFrame:
    """`spans` has each `topic` with its `first_day` and `last_day`."""
    return _over(db, "days", spans)


def read_hours(db: Session, spans: pl.DataFrame, zone: str) -> pl.DataFrame:
    hours = db.frame(
        "select drift_hours.* from drift_hours join spans using (topic) "
        "where day between first_day and last_day order by topic, hour",
        spans=spans,
    )
    return hours.with_columns(pl.col("hour").dt.convert_time_zone(zone).dt.replace_time_zone(None))


def stale_sources(db: Session, settings: Settings, now: datetime) -> list[Row]:
    configured = [source.label for source in settings.sources]
    params = {"configured": configured, "now": now}
    return db.rows(sql.relation("report/stale_sources"), params) if configured else []


def _period(scope: Scope, latest: date) -> Span:
    last = scope.until or max(latest, scope.since or latest)
    checked_span(last, last)
    return checked_span(scope.since or last - timedelta(PERIOD_DAYS - 1), last)


def _most_eventful(topics: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    places = events.select(pl.col("topic").unique(maintain_order=True)).with_row_index("place")
    ranked = topics.join(places, on="topic", how="left")
    return ranked.sort("place", pl.col("topic").str.to_lowercase(), "topic", nulls_last=True).head(
        MAX_TOPICS
    )


def _spans(
    topics: pl.DataFrame, events: pl.DataFrame, scope: Scope, period: Span, today: date
) -> pl.DataFrame:
    """The days to draw. Each topic has its own, or one that stopped long ago would be empty."""
    whole = (
        events.filter("in_period")
        .group_by("topic")
        .agg(begins=pl.col("started_on").min(), ends=pl.col("last_day").max())
    )
    days = MAX_POINTS // max(len(topics), 1)
    room = timedelta((days if scope.has_period else min(days, DEFAULT_DAYS)) - 1)
    last = pl.min_horizontal(
        pl.col("last_day") + timedelta(SILENCE_SHOWN),
        pl.max_horizontal("ends", scope.until or max(today, period.last)),
    )
    # The room counts from the last day that has rows.
    first = pl.min_horizontal(last, pl.max_horizontal("last_day", "scored_through")) - room
    if scope.has_period:
        context = pl.min_horizontal("begins", period.first) - timedelta(CONTEXT_DAYS)
        first = pl.max_horizontal(first, context)
    return topics.join(whole, on="topic", how="left", maintain_order="left").select(
        "topic", "scored_through", last_post_on="last_day", first_day=first, last_day=last
    )


def _over(db: Session, query: str, spans: pl.DataFrame, **params: date) -> pl.DataFrame:
    first, last = (
        min(spans["first_day"], default=LAST_DAY),
        max(spans["last_day"], default=LAST_DAY),
    )
    views = {"scores": "drift_scores", "counts": "surge_days", "segments": "segments"}
    for view, table in views.items():
        db.execute(
            f"create or replace temp view span_{view} as from {db.source(table, first, last)} "
            f"where day between '{first}' and '{last}'"
        )
    return db.frame(sql.relation(f"report/{query}"), params or None, spans=spans)


def _evidence(db: Session, events: pl.DataFrame) -> list[Row]:
    query = "from drift_evidence semi join events using (event_id) order by rank"
    return db.frame(query, events=events.select("event_id")).to_dicts()
