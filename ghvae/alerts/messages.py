"""What each kind of alert says."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from types import MappingProxyType
from typing import Any, NamedTuple
from urllib.parse import quote
from zoneinfo import ZoneInfo

from ghvae.alerts.settings import AlertSettings, surged
from ghvae.alerts.text import TOPIC_LENGTH, counted, plain, quoted, shortened
from ghvae.detection.tables import EVENTS

Row = Mapping[str, Any]

TERMS, POSTS = 5, 3
LISTED = 10  # events in a message about many

_CHANGES = {
    "up": "a rise",
    "down": "a fall",
    "polarised": "polarised opinion",
    "muted": "muted opinion",
    "busy": "more posts than usual",
}
_SURGE_TITLES = {
    "down": "Surge of negative posts",
    "up": "Surge of praise",
    "busy": "Surge of posts",
}
_GROUP_TITLES = {
    "event": "{} alarmed together",
    "escalation": "Much worse: events in {}",
    "correction": "Correction: events in {} went the other way",
    "withdrawal": "Withdrawn: alerts in {}",
}


class Message(NamedTuple):
    title: str
    body: str  # its most important line first
    closing: str = ""  # the id and the link, which outlast the body where room is short
    fields: Row = MappingProxyType({})  # for a JSON webhook

    def text(self, room: float = math.inf, size: Callable[[str], int] = len) -> str:
        """The body and the closing, less the body's last lines where they would not fit."""
        closing = f"\n\n{self.closing}" if self.closing else ""
        if size(closing) > room / 2:  # a text message has room for the news alone
            closing = ""
        body = self.body
        while size(body + closing) > room and len(body) > 1:
            body = body.rpartition("\n")[0].rstrip() or shortened(body, len(body) - 1)
            if body.endswith(":") and "\n" in body:  # a heading, whose lines have all gone
                body = body.rpartition("\n")[0].rstrip()
        return body + closing


def event_message(
    event: Row, evidence: Sequence[Row], settings: AlertSettings, zone: str = "UTC"
) -> Message:
    """An event's summary, and the first of its evidence, which comes in order of rank."""

    def of(kind: str) -> list[Row]:
        return [row for row in evidence if row["kind"] == kind]

    rising = [row for row in of("term") if row["during"] > row["before"]][:TERMS]
    falling = [row for row in of("term") if row["during"] <= row["before"]][:TERMS]
    lines = [plain(event["summary"]), *_counts(event)]
    if rising:
        lines.append(f"Terms that rose: {', '.join(map(_term, rising))}.")
    lines += [_slice(row) for row in of("slice")[:1]]
    lines += [plain(row["item"]) for row in of("verdict")]
    if figures := [_figure(row) for row in of("overall") if _is_told(row, event)]:
        lines.append(f"Before and during: {'; '.join(figures)}.")
    if falling:
        lines.append(f"Terms that fell: {', '.join(map(_term, falling))}.")
    if posts := [row["item"] for row in of("post")[:POSTS]]:
        lines += ["", "Posts:", *map(quoted, posts)]

    link = event_link(event["event_id"], settings)
    closing = f"Event {event['event_id']}, {_when(event, zone)}.\n{link or ''}"
    fields = {"alert": "event"} | event_fields(event, settings)
    fields |= {"terms": [row["item"] for row in rising], "posts": posts}
    return Message(_title(event), "\n".join(lines), closing.strip(), fields)


def escalation_message(news: Message, told: Row) -> Message:
    """`news` tells the event as it is now, and `told` is the alert that went before."""
    growth = (
        f"It has now affected {news.fields['severity']:,.0f} posts beyond the usual, "
        f"against {told['severity']:,.0f} at the last alert."
    )
    return _following(news, told, "escalation", "Much worse", growth)


def correction_message(news: Message, told: Row) -> Message:
    change = _CHANGES[news.fields["direction"]]
    correction = f"{_earlier(told)} With the posts as they are now, it is {change}."
    return _following(news, told, "correction", "Correction", correction)


def withdrawal_message(told: Row) -> Message:
    fields = {"alert": "withdrawal", "event_id": told["subject"], "kind": told["event_kind"]}
    fields |= {name: told[name] for name in ("topic", "started_on", "detected_on")}
    fields["direction"] = told["event_direction"]
    return Message(
        f"Withdrawn: the alert in {plain(told['topic'], TOPIC_LENGTH)}",
        f"{_earlier(told)} With the posts and settings as they are now, there is no such event.",
        f"Event {told['subject']}.",
        _portable(fields),
    )


def group_message(messages: Sequence[Message], settings: AlertSettings) -> Message:
    """One message in place of many of one kind, the most severe first."""
    ranked = sorted(messages, key=lambda message: -(message.fields.get("severity") or 0))
    events = [message.fields for message in ranked]
    lines = [
        f"{plain(message.fields['topic'], TOPIC_LENGTH)}: {message.body.splitlines()[0]}"
        for message in ranked[:LISTED]
    ]
    topics = counted(len({event["topic"] for event in events}), "topic")
    return Message(
        _GROUP_TITLES[events[0]["alert"]].format(topics),
        "\n".join(lines),
        f"{counted(len(events), 'event')} in all.\n{settings.report_url}".strip(),
        {"alert": "group", "events": events},
    )


def failure_message(flow: str, error: str) -> Message:
    return Message(
        f"The ghvae flow {flow} failed",
        plain(error, 1_000),
        "Further failures of this flow send one alert a day at most.",
        {"alert": "failure", "flow": flow},
    )


def silence_message(source: Row) -> Message:
    since = f"{source['silent_since']:%Y-%m-%d %H:%M} UTC"
    error = source["last_error"]
    cause = f"Its latest poll failed: {plain(error)}" if error else "Its latest poll had no error."
    return Message(
        f"The source {plain(source['source'], TOPIC_LENGTH)} has gone silent",
        f"It has brought no new post since {since}. {cause}",
        fields={"alert": "silence", "source": source["source"]},
    )


def event_fields(event: Row, settings: AlertSettings) -> dict[str, Any]:
    columns = {name: event[name] for name in (*EVENTS.names, "q_value")}
    # To Apprise, a field called `title` would be a new name for the message's own.
    columns["event_title"] = columns.pop("title")
    return _portable(columns) | {"url": event_link(event["event_id"], settings)}


def event_link(event_id: str, settings: AlertSettings) -> str | None:
    page = settings.report_url.partition("#")[0]
    return f"{page}#event-{quote(event_id, safe='')}" if page else None


def _title(event: Row) -> str:
    what = _SURGE_TITLES[event["direction"]] if event["kind"] == "surge" else "Sentiment drift"
    return f"{what} in {plain(event['topic'], TOPIC_LENGTH)}"


def _when(event: Row, zone: str) -> str:
    """An alarm is dated at the end of its hour, which for the current hour is still to come."""
    if not surged(event):
        return f"detected on {event['detected_on']}"
    hour = (event["alarmed_at"] - timedelta(hours=1)).astimezone(ZoneInfo(zone))
    return f"detected in the hour from {hour:%Y-%m-%d %H:%M %Z}"


def _has_counts(event: Row) -> bool:
    """A trend lasts for months, and the level of its first day is no forecast of them."""
    return event["kind"] != "trend" and None not in (event["posts_during"], event["expected_posts"])


def _counts(event: Row) -> list[str]:
    if surged(event) or not _has_counts(event):  # the summary of a surge tells them
        return []
    line = f"{counted(event['posts_during'], 'post')} against {_expected(event['expected_posts'])}"
    if event["negative_during"] is not None and event["expected_negative"] is not None:
        line += f"; {event['negative_during']:,} negative against "
        line += _expected(event["expected_negative"])
    return [f"{line}."]


def _expected(posts: float) -> str:
    return f"{posts:,.0f} expected" if posts >= 1 else "under 1 expected"


def _is_told(overall: Row, event: Row) -> bool:
    """A surge's summary has both figures, and counts against a forecast say more than a rate."""
    if event["kind"] == "surge":
        return False
    if overall["item"] == "posts a day":
        return not _has_counts(event)
    known = overall["before"] is not None and overall["during"] is not None
    return known and overall["item"] == "mean sentiment"


def _figure(row: Row) -> str:
    style = ",.0f" if row["item"] == "posts a day" else "+z.2f"
    return f"{row['item']} {row['before']:{style}} → {row['during']:{style}}"


def _term(row: Row) -> str:
    return f"{plain(row['item'], 40)} ({row['before']:.0%} → {row['during']:.0%})"


def _slice(row: Row) -> str:
    changes = []
    if row["changed"] != "mood":
        changes.append(f"share of posts {row['before']:.0%} → {row['during']:.0%}")
    if row["changed"] != "share" and None not in (row["sentiment_before"], row["sentiment"]):
        changes.append(f"sentiment {row['sentiment_before']:+z.2f} → {row['sentiment']:+z.2f}")
    return f"Above all in {plain(row['item'], TOPIC_LENGTH)}: {'; '.join(changes)}."


def _earlier(told: Row) -> str:
    change = _CHANGES.get(told["event_direction"], "a surge")
    return f"An earlier alert told of {change} from {told['started_on']}."


def _following(news: Message, told: Row, kind: str, heading: str, line: str) -> Message:
    return news._replace(
        title=f"{heading}: {news.title[0].lower()}{news.title[1:]}",
        body=f"{line}\n{news.body}",
        fields={**news.fields, "alert": kind, "follows": told["subject"]},
    )


def _portable(values: Row) -> dict[str, Any]:
    """Values as JSON can hold them."""

    def portable(value: Any) -> Any:
        if isinstance(value, date):
            return value.isoformat()
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return {name: portable(value) for name, value in values.items()}
