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
from ghvae.detection.events import wording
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
    "quiet": "a silence",
}
_STATES = {
    "recovering": "It is recovering.",
    "recovered": "It has recovered.",
    "new_normal": "It has not come back, and is now the normal level.",
}
_GROUP_TITLES = {
    "event": "{} at once",
    "escalation": "Much worse: {}",
    "recovery": "Over: {}",
    "correction": "Correction: {} went the other way",
    "withdrawal": "Withdrawn: {}",
}


class Message(NamedTuple):
    title: str
    body: str  # its most important line first
    closing: str = ""  # the id and the link, which outlast the body where room is short
    fields: Row = MappingProxyType({})  # for a JSON webhook

    def text(self, room: float = math.inf, size: Callable[[str], int] = len) -> str:
        """The body and the closing, less the body's last lines where they would not fit."""
        closing = f"\n\n{self.closing}" if self.closing else ""
        if size(closing) > room / 2:  # a text message has room for the first line alone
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
    lines = [plain(wording.sentence(event))]
    lines += [_STATES[event["state"]]] if event["state"] != "open" else []
    if rising:
        lines.append(f"Terms that rose: {', '.join(map(_term, rising))}.")
    lines += [_slice(row) for row in of("slice")[:1]]
    lines += [plain(row["item"]) for row in of("verdict")]
    if posts := [row["item"] for row in of("post")[:POSTS]]:
        lines += ["", "Posts:", *map(quoted, posts)]

    link = event_link(event["event_id"], settings)
    closing = f"Event {event['event_id']}, {_when(event, zone)}.\n{link or ''}"
    fields = {"alert": "event"} | event_fields(event, settings)
    fields |= {"terms": [row["item"] for row in rising], "posts": posts}
    return Message(_title(event), "\n".join(lines), closing.strip(), fields)


def escalation_message(current: Message, last: Row) -> Message:
    """`current` describes the event as it is now, and `last` is the alert that went before."""
    growth = (
        f"It has now affected {current.fields['severity']:,.0f} posts beyond the usual, "
        f"against {last['severity']:,.0f} at the last alert."
    )
    heading = "Back again" if last["event_state"] == "recovered" else "Much worse"
    return _following(current, last, "escalation", heading, growth)


def recovery_message(current: Message, event: Row, last: Row) -> Message:
    """`current` has no evidence."""
    days = (event["ended_on"] - event["started_on"]).days + 1
    posts = counted(round(event["severity"] or 0), "post")
    cost = f"{posts} fewer than" if event["kind"] == "silence" else f"{posts} beyond"
    line = f"It lasted {counted(days, 'day')}, with {cost} the usual."
    if wording.has_stars(event["scale"]) and (stars := _stars_lost(event)) >= 0.005:
        line += f" It cost {stars:.2f} stars of the mean rating over those days."
    return _following(current, last, "recovery", wording.STATES[event["state"]], line)


def correction_message(current: Message, last: Row) -> Message:
    change = _CHANGES[current.fields["direction"]]
    correction = f"{_earlier(last)} With the posts as they are now, it is {change}."
    return _following(current, last, "correction", "Correction", correction)


def withdrawal_message(last: Row) -> Message:
    fields = {"alert": "withdrawal", "event_id": last["subject"], "kind": last["event_kind"]}
    fields |= {name: last[name] for name in ("topic", "started_on", "detected_on")}
    fields["direction"] = last["event_direction"]
    return Message(
        f"Withdrawn: the alert in {plain(last['topic'], TOPIC_LENGTH)}",
        f"{_earlier(last)} With the posts and settings as they are now, there is no such event.",
        f"Event {last['subject']}.",
        _portable(fields),
    )


def group_message(messages: Sequence[Message], settings: AlertSettings) -> Message:
    """One message in place of many of one kind, the most severe first."""
    ranked = sorted(messages, key=lambda message: -(message.fields.get("severity") or 0))
    events = [message.fields for message in ranked]
    lines = [f"{message.title}. {message.body.splitlines()[0]}" for message in ranked[:LISTED]]
    topics = counted(len({event["topic"] for event in events}), "topic")
    return Message(
        _GROUP_TITLES[events[0]["alert"]].format(f"{counted(len(events), 'event')} in {topics}"),
        "\n".join(lines),
        settings.report_url,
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
    return f"{plain(event['title'] or 'An event')} ({plain(event['topic'], TOPIC_LENGTH)})"


def _when(event: Row, zone: str) -> str:
    """An alarm is dated at the end of its hour, which for the current hour is still to come."""
    if not surged(event):
        return f"detected on {event['detected_on']}"
    hour = (event["alarmed_at"] - timedelta(hours=1)).astimezone(ZoneInfo(zone))
    return f"detected in the hour from {hour:%Y-%m-%d %H:%M %Z}"


def _stars_lost(event: Row) -> float:
    """For an event about one thing alone, the loss is that which its extra posts brought."""
    if event["signals"] == ["theme"] and None not in (event["mean_before"], event["mean_about"]):
        share = event["severity"] / max(event["posts_during"], 1)
        return wording.STARS_A_UNIT * share * (event["mean_before"] - event["mean_about"])
    if event["mean_during"] is None:
        return 0
    return wording.STARS_A_UNIT * (event["mean_before"] - event["mean_during"])


def _term(row: Row) -> str:
    return f"{plain(row['item'], 40)} ({row['before']:.0%} → {row['during']:.0%})"


def _slice(row: Row) -> str:
    changes = []
    if row["changed"] != "mood":
        changes.append(f"share of posts {row['before']:.0%} → {row['during']:.0%}")
    if row["changed"] != "share" and None not in (row["sentiment_before"], row["sentiment"]):
        changes.append(f"sentiment {row['sentiment_before']:+z.2f} → {row['sentiment']:+z.2f}")
    return f"Above all in {plain(row['item'], TOPIC_LENGTH)}: {'; '.join(changes)}."


def _earlier(last: Row) -> str:
    change = _CHANGES.get(last["event_direction"], "a surge")
    return f"An earlier alert told of {change} from {last['started_on']}."


def _following(current: Message, last: Row, kind: str, heading: str, line: str) -> Message:
    return current._replace(
        title=f"{heading}: {current.title}",
        body=f"{line}\n{current.body}",
        fields={**current.fields, "alert": kind, "follows": last["subject"]},
    )


def _portable(values: Row) -> dict[str, Any]:
    """Values as JSON can hold them."""

    def portable(value: Any) -> Any:
        if isinstance(value, date):
            return value.isoformat()
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return {name: portable(value) for name, value in values.items()}
