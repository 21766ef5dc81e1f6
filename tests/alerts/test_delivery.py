import io
import logging
from unittest import mock

import pytest
import requests

from ghvae.alerts.delivery import Destination, destinations
from ghvae.alerts.messages import Message
from ghvae.alerts.settings import AlertSettings, Rule
from ghvae.errors import SettingsError
from tests.loopback import Webhook

LONG = Message("Title", "\n".join(["The news.", *["“A post.”" * 20] * 12]), "Event e1.")


@pytest.fixture
def logged():
    """What reaches the program's log; caplog also listens to loggers that are cut off from it."""
    handler = logging.StreamHandler(io.StringIO())
    logging.root.addHandler(handler)
    yield handler.stream.getvalue
    logging.root.removeHandler(handler)


def test_a_failure_names_its_cause_and_not_the_url(logged):
    with Webhook() as hook:
        hook.status = 500
        rule = Rule(name="desk", urls=[hook.apprise_url])
        (destination,) = destinations(AlertSettings(rules=[rule]))
        assert destination.send(Message("a", "b")) == "Entry 1 of the rule 'desk' answered 500."
    assert "s3cret" not in logged()


def test_an_unknown_url_is_refused_without_being_shown(logged):
    with pytest.raises(SettingsError, match=r"Entry 1 .* json://") as refusal:
        Destination("nosuch://hook/s3cret", "Entry 1").check()
    settings = AlertSettings(urls=["s3cret"], rules=[Rule(urls=["s3cret"])])
    assert "s3cret" not in f"{refusal.value} {logged()} {settings}"


def test_a_url_listed_twice_is_one_destination():
    urls = ["json://127.0.0.1/a", "json://127.0.0.1/a "]
    assert len(destinations(AlertSettings(urls=urls, rules=[Rule(urls=urls)]))) == 1


def test_a_webhooks_own_fields_win():
    with Webhook() as hook:
        destination = Destination(f"{hook.apprise_url}?:topic=ours&:message=text", "Entry 1")
        destination.send(Message("a", "b", fields={"topic": "phones", "severity": 3.5}))
    (message,) = hook.messages
    assert (message["topic"], message["severity"], message["text"]) == ("ours", 3.5, "b")


@pytest.mark.parametrize(
    ("url", "limit"),
    [
        (f"pover://{'u' * 30}@{'t' * 30}", 1_024),
        ("workflows://127.0.0.1:1/workflow/signature", 1_000),
        (f"discord://{'1' * 24}/{'t' * 64}", 2_000),
    ],
)
def test_an_alert_fits_its_service_and_keeps_its_id(url, limit):
    destination = Destination(url, "Entry 1")
    service = type(destination._notifier()[0])
    with (
        mock.patch.object(requests.Session, "send", side_effect=AssertionError),
        mock.patch.object(service, "send", return_value=True) as send,
    ):
        assert destination.send(LONG) is None
    (call,) = send.call_args_list
    body = call.kwargs["body"]
    assert limit - 250 < len(body) <= limit < len(LONG.text())
    assert body.startswith("The news") and "Event e1" in body
