"""The weekly digest: a week's incidents, complaints, new themes, releases and changes of mean."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from ghvae.alerts.messages import Message, Row, event_fields
from ghvae.alerts.settings import WEEKDAYS, AlertSettings, Rule
from ghvae.alerts.text import TOPIC_LENGTH, counted, plain
from ghvae.detection.events.wording import STATES

LISTED = 5  # lines of each section
NAMED = 20  # quiet topics


class Week(NamedTuple):
    last_day: date
    topics: Sequence[Row]  # topic, n_posts, mean_sentiment, and each of the two with _before
    events: Sequence[Row]
    themes: Sequence[Row]  # of sql/alerts/week_themes.sql
    releases: Sequence[Row]


def last_day_of_week(today: date, settings: AlertSettings) -> date:
    """The day before the latest of the digest's weekdays."""
    since = (today.weekday() - WEEKDAYS.index(settings.digest.casefold())) % 7
    return today - timedelta(days=since + 1)


def digest_message(week: Week, rules: Sequence[Rule], settings: AlertSettings) -> Message | None:
    """What these rules may see of the week, or None if that is nothing."""
    rules = [rule for rule in rules if rule.digest]
    topics, themes, releases = (
        [row for row in rows if any(rule.covers(row["topic"]) for rule in rules)]
        for rows in (week.topics, week.themes, week.releases)
    )
    if not topics:
        return None
    events = [event for event in week.events if any(rule.matches(event) for rule in rules)]
    events.sort(key=lambda event: -(event["severity"] or 0))
    eventful = {event["topic"] for event in week.events}
    quiet = [row["topic"] for row in topics if row["n_posts"] and row["topic"] not in eventful]
    empty = [row["topic"] for row in topics if not row["n_posts"]]

    posts = sum(row["n_posts"] for row in topics)
    lines = [
        f"{counted(len(events), 'event')} in {counted(len(topics), 'topic')}, "
        f"with {counted(posts, 'post')}."
    ]
    complaints = [row for row in themes if (row["mean_sentiment"] or 0) < 0]
    changed = sorted(filter(_is_comparable, topics), key=_change, reverse=True)
    sections = {
        "Events, the most severe first": [*map(_event, events)],
        "Top complaints, with their posts a week before and now": [*map(_theme, complaints)],
        "New themes": [_theme(row) for row in themes if row["is_new"]],
        "Releases": [*map(_release, releases)],
        "Against the week before": [*map(_comparison, changed)],
    }
    for heading, items in sections.items():
        lines += ["", f"{heading}:", *items[:LISTED]] if items else []
    if quiet or empty:
        lines += ["", *_names("No event", quiet), *_names("No posts", empty)]
    return Message(
        f"Sentiment in the week to {week.last_day}",
        "\n".join(lines),
        settings.report_url,
        {
            "alert": "digest",
            "last_day": week.last_day.isoformat(),
            "topics": [dict(row) for row in topics],
            "events": [event_fields(event, settings) for event in events],
            "themes": themes,
            "releases": releases,
        },
    )


def _name(row: Row) -> str:
    return plain(row["topic"], TOPIC_LENGTH)


def _event(event: Row) -> str:
    return f"{_name(event)}, {STATES[event['state']].lower()}: {plain(event['summary'] or '')}"


def _theme(row: Row) -> str:
    return f"{_name(row)}: {plain(row['title'])} ({row['n_posts_before']:,} → {row['n_posts']:,})"


def _release(row: Row) -> str:
    verdict = "the same" if row["verdict"] == "same" else row["verdict"]
    complaint = f": {plain(row['title'])}" if row["title"] else ""
    version, posts = plain(row["version"], TOPIC_LENGTH), counted(row["n_posts"], "post")
    return f"{_name(row)} {version} is {verdict}, by {posts}{complaint}"


def _is_comparable(row: Row) -> bool:
    return None not in (row["mean_sentiment"], row["mean_sentiment_before"])


def _change(row: Row) -> float:
    """The change of mean over its sampling error, so that a tiny topic does not lead."""
    error = (1 / row["n_posts"] + 1 / row["n_posts_before"]) ** 0.5
    return abs(row["mean_sentiment"] - row["mean_sentiment_before"]) / error


def _comparison(row: Row) -> str:
    return (
        f"{_name(row)}: mean sentiment {row['mean_sentiment_before']:+z.2f} → "
        f"{row['mean_sentiment']:+z.2f}; posts {row['n_posts_before']:,} → {row['n_posts']:,}."
    )


def _names(heading: str, topics: Sequence[str]) -> list[str]:
    names = ", ".join(plain(topic, TOPIC_LENGTH) for topic in topics[:NAMED])
    more = f" and {len(topics) - NAMED:,} more" if len(topics) > NAMED else ""
    return [f"{heading}: {names}{more}."] if topics else []
