import json
from datetime import UTC, date, datetime

import pytest

from ghvae.alerts.messages import Message, event_message
from ghvae.alerts.settings import AlertSettings
from ghvae.schema.drift import EVENTS

SETTINGS = AlertSettings()
EVENT = dict.fromkeys([*EVENTS.names, "q_value"]) | {
    "event_id": "e1",
    "topic": "phones",
    "summary": "Sentiment fell by 0.35.",
    "detected_on": date(2024, 5, 2),
}
EVIDENCE = [
    {"kind": "verdict", "item": "Broad change."},
    {"kind": "overall", "item": "mean sentiment", "before": 0.2, "during": -0.15},
    {"kind": "overall", "item": "posts a day", "before": 60, "during": 70},
    {"kind": "term", "item": "battery", "before": 0.01, "during": 0.4},
    {"kind": "term", "item": "camera", "before": 0.3, "during": 0.1},
    {"kind": "post", "item": "dead battery https://evil.example/a @here " + "x" * 900},
]


def test_an_event_is_told_with_its_evidence():
    message = event_message(EVENT, EVIDENCE, SETTINGS)
    assert message.title == "Sentiment drift in phones"
    assert message.text().splitlines()[:5] == [
        "Sentiment fell by 0.35.",
        "Terms that rose: battery (1% → 40%).",
        "Broad change.",
        "Before and during: mean sentiment +0.20 → -0.15; posts a day 60 → 70.",
        "Terms that fell: camera (30% → 10%).",
    ]
    assert "“dead battery (link) ＠here xx" in message.text()
    assert len(message.text()) < 500


def test_a_surge_is_told_against_its_forecast_with_fields_and_a_link():
    surge = EVENT | {"signals": ["negative"], "posts_during": 1_412, "expected_posts": 95.2}
    surge |= {"negative_during": 300, "expected_negative": 0.3, "size": float("nan")}
    surge |= {"alarmed_at": datetime(2024, 5, 2, 14, tzinfo=UTC)}
    message = event_message(surge, EVIDENCE, AlertSettings(report_url="https://a.example/r.html"))
    assert message.title == "Surge of negative posts in phones"
    assert "1,412 posts against 95 expected; 300 negative against under 1 expected." in message.body
    assert "posts a day" not in message.body
    fields = json.loads(json.dumps(message.fields, allow_nan=False))
    assert fields["alarmed_at"] == "2024-05-02T14:00:00+00:00"
    assert fields["url"] == message.text().splitlines()[-1] == "https://a.example/r.html#event-e1"


def test_a_topic_is_text_too_except_in_its_field():
    message = event_message(EVENT | {"topic": "<!here>", "summary": "<!here> fell."}, [], SETTINGS)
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
