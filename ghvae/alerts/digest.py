"""The weekly digest: a week's incidents, complaints, new themes, releases and changes of mean."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from ghvae.alerts.messages import Message, Row, event_fields
from ghvae.alerts.settings import WEEKDAYS, AlertSettings, Rule
from ghvae.alerts.text import TOPIC_LENGTH, counted, plain
from ghvae.detection.events.wording import STARS_A_UNIT, STATES, has_stars

LISTED = 5  # lines of each section
NAMED = 20  # quiet topics


class Week(NamedTuple):
    last_day: date
    topics: Sequence[Row]  # of sql/alerts/week.sql
    events: Sequence[Row]
    earlier_events: Sequence[Row]  # of the week before, whose digest may not have had their end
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
    events, earlier = (
        sorted((row for row in rows if any(rule.matches(row) for rule in rules)), key=_urgency)
        for rows in (week.events, week.earlier_events)
    )
    eventful = {event["topic"] for event in week.events}
    quiet = [row["topic"] for row in topics if row["n_posts"] and row["topic"] not in eventful]
    empty = [row["topic"] for row in topics if not row["n_posts"]]

    posts = sum(row["n_posts"] for row in topics)
    lines = [
        f"{counted(len(events), 'event')} in {counted(len(topics), 'topic')}, "
        f"with {counted(posts, 'post')}."
    ]
    changed = sorted(filter(_is_comparable, topics), key=_change, reverse=True)
    sections = {
        "Events": [*map(_event, events)],
        "Top complaints": [_theme(row) for row in themes if row["is_complaint"]],
        "New themes": [_theme(row) for row in themes if row["is_new"]],
        "Releases": [*map(_release, releases)],
        "Against the week before": [*map(_comparison, changed)],
        "How the events of the week before ended": [*map(_outcome, earlier)],
    }
    for heading, items in sections.items():
        lines += ["", f"{heading}:", *items[:LISTED]] if items else []
        lines += [f"And {len(items) - LISTED:,} more."] * (len(items) > LISTED)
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


def _urgency(event: Row) -> tuple[bool, float]:
    return bool(event["ended_on"]), -(event["severity"] or 0)


def _event(event: Row) -> str:
    return f"{_name(event)}, {STATES[event['state']].lower()}: {plain(event['summary'] or '')}"


def _outcome(event: Row) -> str:
    days = counted((event["last_day"] - event["started_on"]).days + 1, "day")
    state = STATES[event["state"]].lower()
    return f"{_name(event)}, {state} after {days}: {plain(event['title'] or 'An event')}"


def _theme(row: Row) -> str:
    posts = f"{counted(row['n_posts'], 'post')}, {row['n_posts_before']:,} the week before"
    return f"{_name(row)}: {plain(row['title'])} ({posts})"


def _release(row: Row) -> str:
    verdict = "no different from" if row["verdict"] == "same" else f"{row['verdict']} than"
    complaint = f": {plain(row['title'])}" if row["title"] else ""
    version, posts = plain(row["version"], TOPIC_LENGTH), counted(row["n_posts"], "post")
    return f"{_name(row)} {version} ({posts}) is {verdict} other versions{complaint}"


def _is_comparable(row: Row) -> bool:
    return None not in (row["mean_sentiment"], row["mean_sentiment_before"])


def _change(row: Row) -> float:
    """The change of mean over its sampling error, so that a tiny topic does not lead."""
    error = (1 / row["n_posts"] + 1 / row["n_posts_before"]) ** 0.5
    return abs(row["mean_sentiment"] - row["mean_sentiment_before"]) / error


def _comparison(row: Row) -> str:
    means = row["mean_sentiment_before"], row["mean_sentiment"]
    change = "mean sentiment {:+z.2f} → {:+z.2f}".format(*means)
    if has_stars(row["scale"]):
        change = "{:.1f} → {:.1f} stars".format(*(3 + STARS_A_UNIT * mean for mean in means))
    return f"{_name(row)}: {change}; posts {row['n_posts_before']:,} → {row['n_posts']:,}."


def _names(heading: str, topics: Sequence[str]) -> list[str]:
    names = ", ".join(plain(topic, TOPIC_LENGTH) for topic in topics[:NAMED])
    more = f" and {len(topics) - NAMED:,} more" if len(topics) > NAMED else ""
    return [f"{heading}: {names}{more}."] if topics else []
