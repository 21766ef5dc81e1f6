"""Send a test through each alert rule."""

import difflib
import logging
from collections.abc import Iterator
from datetime import UTC, datetime

from ghvae.alerts.delivery import destinations, destinations_of, rules
from ghvae.alerts.links import with_live_report
from ghvae.alerts.messages import Message, event_fields
from ghvae.alerts.settings import AlertSettings, Rule
from ghvae.alerts.text import plain
from ghvae.config import FILE_NAME, Settings
from ghvae.detection.tables import EVENTS
from ghvae.errors import SettingsError
from ghvae.store.home import Home

log = logging.getLogger(__name__)


def send_test_alerts(home: Home, settings: Settings) -> Iterator[tuple[str, str | None]]:
    """Yield each destination of each rule, with its error. Nothing is written to the home."""
    receivers = destinations(settings.alerts)
    if not receivers:
        raise SettingsError(
            f"Alerts go nowhere. Set `alerts.urls`, or add [[alerts.rules]], in "
            f"{home.path / FILE_NAME}."
        )
    if not any(receiver.wants_failures for receiver in receivers):
        log.warning("Nobody hears of failed runs. Set `alerts.urls`, or `failures` in a rule.")
    with home.reading() as db:
        topics = [row["topic"] for row in db.rows("select topic from topics")]
    for place, rule in rules(settings.alerts):
        _warn_of_unknown_topics(place, rule, topics)
        message = _test_message(rule, with_live_report(home, settings).alerts)
        for destination in destinations_of(place, rule):
            yield destination.name, destination.send(message)


def _warn_of_unknown_topics(place: str, rule: Rule, topics: list[str]) -> None:
    known = {topic.casefold(): topic for topic in topics}
    for topic in rule.topics:
        if known and topic.casefold() not in known:
            close = difflib.get_close_matches(topic.casefold(), known, n=1)
            hint = f" Did you mean {known[close[0]]!r}?" if close else ""
            log.warning("The home has no topic %r, which %s names.%s", topic, place, hint)


def _test_message(rule: Rule, settings: AlertSettings) -> Message:
    """It has an event's fields, so that a webhook's own code is tested too."""
    now = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    event = dict.fromkeys([*EVENTS.names, "q_value"]) | {
        "event_id": "test",
        "topic": next(iter(rule.topics), "test"),
        "kind": next(iter(rule.kinds), "surge").casefold(),
        "direction": next(iter(rule.directions), "down").casefold(),
        "severity": rule.min_severity,
        "started_on": now.date(),
        "detected_on": now.date(),
        "alarmed_at": now,
        "state": "open",
        "title": "A test",
        "summary": "This is a test. Nothing has happened.",
    }
    name = f"The rule {rule.name}" if rule.name else "This destination's rule"
    return Message(
        "A test of ghvae's alerts",
        f"{event['summary']}\n{plain(f'{name} takes {_described(rule)}.')}",
        settings.report_url,
        {"alert": "test"} | event_fields(event, settings) | {"terms": [], "posts": []},
    )


def _described(rule: Rule) -> str:
    lists = {"topic": rule.topics, "direction": rule.directions, "kind": rule.kinds}
    conditions = [f"{key} {' or '.join(values)}" for key, values in lists.items() if values]
    if rule.min_severity > 0:
        conditions.append(f"severity at least {rule.min_severity:g}")
    if rule.max_q_value < 1:
        conditions.append(f"q-value at most {rule.max_q_value:g}")
    return f"events with {', '.join(conditions)}" if conditions else "every event but a rise"
