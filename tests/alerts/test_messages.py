import io
import logging
import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ghvae.alerts.messages import (
    AlertSettings,
    Destination,
    Message,
    destinations,
    event_message,
    plain,
)
from ghvae.errors import SettingsError
from tests.loopback import Webhook

EVENT = {
    "event_id": "e1",
    "topic": "phones",
    "summary": "Sentiment fell by 0.35.",
    "detected_on": date(2024, 5, 2),
}


@pytest.fixture
def logged():
    """What reaches the program's log; caplog also listens to loggers that are cut off from it."""
    handler = logging.StreamHandler(io.StringIO())
    logging.root.addHandler(handler)
    yield handler.stream.getvalue
    logging.root.removeHandler(handler)


@pytest.mark.parametrize(
    ("text", "active"),
    [
        ("hey <!channel> now", "<"),
        ("<@U024BE7LH> and @everyone", "@"),
        ("see #general", "#"),
        ("[win](https://evil.example)", "]("),
        ("go to https://evil.example/x", "://"),
        ("go to evil.example", "evil.example"),
        ("go to evil\u200b.\u200bexample", "evil.example"),
        ("go to 192.0.2.1/x", "192.0.2"),
        ("mailto:someone", "mailto:"),
        ("tel:5550100", "tel:"),
        (":rotating_light:", ":r"),
        ("*bold*", "*"),
        ("_italic_ and a__b__c", "_"),
        ("```code```", "`"),
        ("~gone~", "~"),
        ("||spoiler||", "|"),
        ("one\r\nBcc: two", "\n"),
        ("\u202egpj.exe", "\u202e"),
        ("\x1b[31mred", "\x1b"),
    ],
)
def test_text_cannot_mention_format_or_link(text, active):
    assert active not in plain(text)


def test_ordinary_text_is_left_alone():
    text = "At 10:30 my_phone fell by 0.35 (really!), AT&T said: 电池 is 50% naïve. 😡"
    assert plain(text) == text


@settings(derandomize=True, max_examples=300)
@given(st.text(alphabet="ab1 .:/_*@<>[]()\n\u200b\\"))
def test_no_markup_is_left_in_any_text(text):
    assert not re.search(r"[*@<>\[\]\n\\]|:/|\w\.[ab]|(^|\W)_|_($|\W)", plain(text))


def test_an_event_is_told_with_its_evidence():
    evidence = [
        {"kind": "verdict", "item": "Broad change."},
        {"kind": "overall", "item": "mean sentiment", "before": 0.2, "during": -0.15},
        {"kind": "term", "item": "battery", "before": 0.01, "during": 0.4},
        {"kind": "term", "item": "camera", "before": 0.3, "during": 0.1},
        {"kind": "post", "item": "dead battery https://evil.example/a @here " + "x" * 900},
    ]
    title, body = event_message(EVENT, evidence)
    assert title == "Sentiment drift in phones"
    assert body.splitlines()[:5] == [
        "Sentiment fell by 0.35.",
        "Broad change.",
        "Before and during: mean sentiment +0.20 → -0.15.",
        "Terms that rose: battery (1% → 40%).",
        "Terms that fell: camera (30% → 10%).",
    ]
    assert "“dead battery (link) ＠here xx" in body
    assert len(body) < 500


def test_a_topic_is_text_too():
    message = event_message(EVENT | {"topic": "<!here>", "summary": "<!here> fell."}, [])
    assert "<" not in message.title + message.body


def test_a_failure_names_its_cause_and_not_the_url(logged):
    with Webhook() as hook:
        hook.status = 500
        destination = Destination(hook.apprise_url, 2)
        assert destination.send(Message("a", "b")) == "Entry 2 of `alerts.urls` answered 500."
    assert "s3cret" not in logged()


def test_an_unknown_url_is_refused_without_being_shown(logged):
    with pytest.raises(SettingsError, match=r"Entry 1 .* json://") as refusal:
        Destination("nosuch://hook/s3cret", 1).check()
    assert "s3cret" not in f"{refusal.value} {logged()} {AlertSettings(urls=['s3cret'])}"


def test_a_url_listed_twice_is_one_destination():
    assert len(destinations(AlertSettings(urls=["json://127.0.0.1/a", "json://127.0.0.1/a "]))) == 1
