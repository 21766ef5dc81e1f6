import json
from datetime import UTC, date, datetime

import pytest

from ghvae.alerts.messages import Message, event_message
from ghvae.alerts.settings import AlertSettings
from ghvae.detection.tables import EVENTS

SETTINGS = AlertSettings()
EVENT = dict.fromkeys([*EVENTS.names, "q_value"]) | {
    "event_id": "e1",
    "topic": "phones",
    "state": "open",
    "title": "My battery died",
    "summary": "My battery died. Sentiment fell by 0.35.",
    "detected_on": date(2024, 5, 2),
}
COUNTS = {"posts_during": 1_412, "expected_posts": 95.2}
COUNTS |= {"negative_during": 300, "expected_negative": 0.3}
SURGE = EVENT | COUNTS | {"kind": "surge", "direction": "down", "signals": ["negative"]}
SURGE |= {"summary": "1,412 posts against 95 expected.", "size": float("nan")}
SURGE |= {"alarmed_at": datetime(2024, 5, 2, 14, tzinfo=UTC)}
EVIDENCE = [
    {"kind": "verdict", "item": "Broad change."},
    {"kind": "term", "item": "battery", "before": 0.01, "during": 0.4},
    {"kind": "term", "item": "camera", "before": 0.3, "during": 0.1},
    {"kind": "post", "item": "dead battery https://evil.example/a @here " + "x" * 900},
]


def test_an_event_is_told_with_its_evidence():
    message = event_message(EVENT, EVIDENCE, SETTINGS)
    assert message.title == "My battery died (phones)"
    assert message.text().splitlines()[:3] == [
        "Sentiment fell by 0.35.",
        "Terms that rose: battery (1% → 40%).",
        "Broad change.",
    ]
    assert "“dead battery (link) ＠here xx" in message.text()
    assert len(message.text()) < 500


def test_a_surge_is_told_with_its_hour_fields_and_a_link_and_its_counts_once():
    settings = AlertSettings(report_url="https://a.example/r.html")
    message = event_message(SURGE, EVIDENCE, settings, "Asia/Tokyo")
    assert message.text().count("1,412") == 1
    assert "detected in the hour from 2024-05-02 22:00 JST." in message.closing
    fields = json.loads(json.dumps(message.fields, allow_nan=False))
    assert (fields["posts_during"], fields["negative_during"]) == (1_412, 300)
    assert fields["alarmed_at"] == "2024-05-02T14:00:00+00:00"
    assert fields["url"] == message.text().splitlines()[-1] == "https://a.example/r.html#event-e1"


@pytest.mark.parametrize(
    ("changed", "told"),
    [
        ("mood", "sentiment +0.30 → -0.50"),
        ("both", "share of posts 20% → 45%; sentiment +0.30 → -0.50"),
        ("share", "share of posts 20% → 45%"),
    ],
)
def test_the_first_slice_is_told_by_what_changed(changed, told):
    first = {"kind": "slice", "item": "version = 4.2", "changed": changed, "before": 0.2}
    first |= {"during": 0.45, "sentiment_before": 0.3, "sentiment": -0.5}
    message = event_message(EVENT, [first, first | {"item": "country = FR"}], SETTINGS)
    assert message.body.splitlines()[1:] == [f"Above all in version = 4.2: {told}."]


def test_a_topic_is_text_too_except_in_its_field():
    hostile = {"topic": "<!here>", "title": "<!here>", "summary": "<!here>. <!here> fell."}
    message = event_message(EVENT | hostile, [], SETTINGS)
    assert "<" not in message.title + message.text()
    assert message.fields["topic"] == "<!here>"


@pytest.mark.parametrize(
    ("room", "text"),
    [
        (99, "Sentiment fell.\n\nPosts:\none\ntwo\n\nEvent e."),
        (38, "Sentiment fell.\n\nPosts:\none\n\nEvent e."),
        (35, "Sentiment fell.\n\nEvent e."),
        (10, "Sentiment…"),
    ],
)
def test_a_message_gives_up_its_last_lines_first(room, text):
    assert Message("", "Sentiment fell.\n\nPosts:\none\ntwo", "Event e.").text(room) == text
