"""The evidence for any days of a topic, alarmed or not. It only reads."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import polars as pl

from ghvae.config import Settings
from ghvae.detection import budget
from ghvae.detection.tables import EVENTS
from ghvae.errors import InputError
from ghvae.evidence.step import compared_days, explain_events
from ghvae.report.explanation import Explanation
from ghvae.report.facts import Row, Span
from ghvae.report.queries import CONTEXT_DAYS, chosen_topics, read_days, read_events, read_hours
from ghvae.report.reasons import Thresholds
from ghvae.store.session import Session

DAYS_AFTER = 14  # that the chart shows


def explain_days(
    db: Session, settings: Settings, topic: str, span: Span, against: Span | None = None
) -> Explanation:
    """Without `against`, the days are compared with the usual ones before them, as an event is."""
    topics = chosen_topics(db, (topic,))
    around = topics.with_columns(
        first_day=span.first - timedelta(CONTEXT_DAYS), last_day=span.last + timedelta(DAYS_AFTER)
    )
    history = read_days(db, around)
    own = history.filter(pl.col("day").is_between(*span))
    if own.is_empty():
        raise InputError(f"{_has_posts(topics)}, and no run has judged {_spelled(span)}.")
    if against and max(span.first, against.first) <= min(span.last, against.last):
        raise InputError(f"{_spelled(span)} cannot be compared with days that overlap it.")
    if against and not _posts(db, topic, against).get(None):
        raise InputError(f"{_has_posts(topics)}, and none to compare with in {_spelled(against)}.")

    events = read_events(db, topics, *span).filter("in_period")
    counts = _counts(own, expected=not against)
    question = {"event_id": "", "topic": topic, "started_on": span.first, "last_day": span.last}
    question |= counts | {"kind": None, "direction": None}
    if against:
        question["against"] = against.each_day()
    elif incidents := events.filter(pl.col("kind") != "trend").to_dicts():
        question |= {name: incidents[0][name] for name in ("kind", "direction")}
    asked = pl.DataFrame([question])
    if len(same := events.filter(started_on=span.first, last_day=span.last)) == 1 and not against:
        stored = "from drift_evidence where event_id = ? order by kind, rank"
        evidence = db.frame(stored, [same["event_id"].item()])
    else:
        evidence = explain_events(db, asked)
    compared = compared_days(db, asked).filter(
        ~pl.col("during"), pl.col("day") >= (against.first if against else topics["first_day"][0])
    )
    rates = (settings.false_alarm_rate, budget.surge_rate(settings.alarms_per_year))
    return Explanation(
        topic,
        *span,
        against=sorted(compared["day"]),
        evidence=evidence.drop("event_id", "topic"),
        events=events.select(EVENTS.names),
        _counts=counts,
        _history=history,
        _hours=read_hours(db, around, settings.timezone),
        _excluded={rule: n for rule, n in _posts(db, topic, span).items() if rule},
        _thresholds=Thresholds(*rates, settings.min_posts),
        _zone=ZoneInfo(settings.timezone),
        _stars=topics["stars"][0],
    )


def _counts(days: pl.DataFrame, expected: bool) -> Row:
    """The columns of drift_events that count posts. A sum that lacks a day would mislead."""

    def total(name: str) -> float | None:
        return None if days[name].null_count() else days[name].sum()  # type: ignore[return-value]

    return {
        "posts_during": total("n_posts"),
        "negative_during": total("n_negative"),
        **{n: total(n) if expected else None for n in ("expected_posts", "expected_negative")},
    }


def _posts(db: Session, topic: str, span: Span) -> dict[str | None, int]:
    """The number of posts by the rule that excludes them, which is None for those that count."""
    counted = db.frame(
        f"select excluded_by, count(*) from {db.source('posts', *span)} "
        "where topic = $topic and day between $first and $last group by 1 order by 1",
        {"topic": topic, **span._asdict()},
    )
    return dict(counted.rows())


def _has_posts(topics: pl.DataFrame) -> str:
    topic, first, last = topics.select("topic", "first_day", "last_day").row(0)
    return f"{topic!r} has posts from {first} to {last}" if first else f"{topic!r} has no posts"


def _spelled(span: Span) -> str:
    return str(span.first) if span.days == 1 else f"{span.first} to {span.last}"
