import io
import logging
from unittest import mock

import pytest
import requests

from ghvae.alerts.delivery import Destination, destinations
from ghvae.alerts.messages import Message
from ghvae.alerts.settings import AlertSettings, Rule
from ghvae.errors import SettingsError
from tests.alerts.alerting import event, outbox, put, run
from tests.loopback import Answer, MailServer, Webhook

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
    service = type(destination._notifier[0])
    with (
        mock.patch.object(requests.Session, "send", side_effect=AssertionError),
        mock.patch.object(service, "send", return_value=True) as send,
    ):
        assert destination.send(LONG) is None
    (call,) = send.call_args_list
    body = call.kwargs["body"]
    assert limit - 250 < len(body) <= limit < len(LONG.text())
    assert body.startswith("The news") and "Event e1" in body


@pytest.mark.parametrize("status", [301, 302, 303])
def test_a_redirect_is_no_delivery(hook, status):
    hook.fail_next(Answer(status, {}, (("Location", f"{hook.url}/moved"),)), Answer())
    error = Destination(f"{hook.apprise_url}?optional=yes", "Entry 1").send(Message("a", "b"))
    assert error.startswith(f"Entry 1 answered {status}, a redirect")
    assert len(hook.requests) == 1


def test_a_webhooks_query_is_sent_as_written(hook):
    query = "Code=a%2Fb%3D%3D&format=json&tag=1&tag=2&wait=true&flag"
    assert not Destination(f"{hook.apprise_url}?{query}&verify=no&-user=u", "").send(LONG)
    assert hook.requests[0].target == f"/hook/s3cret?{query}&user=u"


def test_one_messages_fields_do_not_pass_to_the_next(hook):
    destination = Destination(hook.apprise_url, "Entry 1")
    for fields in ({"topic": "phones"}, {"flow": "daily"}):
        destination.send(Message("a", "b", fields=fields))
    assert "topic" not in hook.messages[1]


def test_alerts_to_a_chat_are_paced():
    answer = requests.Response()
    answer.status_code, answer._content = 200, b"ok"
    teams = Destination("workflows://127.0.0.1:1/workflow/signature", "Entry 1")
    with (
        mock.patch.object(requests.Session, "send", return_value=answer),
        mock.patch("time.sleep") as sleep,
    ):
        assert [teams.send(Message("a", "b")) for _ in range(3)] == [None] * 3
    assert sum(call.args[0] > 1 for call in sleep.call_args_list) == 2


def test_slack_and_discord_get_the_same_pace_and_discord_keeps_its_thread():
    """Their hosts are fixed, so these are only parsed."""
    urls = (
        f"slack://T{'1' * 8}/B{'2' * 8}/{'t' * 24}",
        f"discord://{'1' * 24}/{'t' * 64}?thread_id=7",
    )
    slack, discord = (Destination(url, "Entry 1")._notifier[0] for url in urls)
    assert (slack.request_rate_per_sec, discord.request_rate_per_sec) == (2, 2)
    assert discord.thread_id == "7"


def test_each_recipient_gets_an_email_once_though_another_is_refused(home):
    put(home, "drift_events", event("e1", 1, ended_on=None))
    with MailServer() as server:
        server.refused = {"b@example.com"}
        server.apprise_url += "&to=a@example.com,b@example.com&cc=c@example.com"
        assert [run(home, server), run(home, server)] == [0, 0]
        assert "recipient 2, failed" in outbox(home)[0]["last_error"]
        assert "No such mailbox" in outbox(home)[0]["last_error"]
        server.refused = set()
        assert run(home, server) == 1
    assert server.delivered == ["a@example.com", "c@example.com", "b@example.com"]


@pytest.mark.parametrize(
    ("login", "options", "reason"),
    [
        ("user:s3cret@", "", "535, b'Wrong password"),
        ("", "&mode=starttls", "STARTTLS extension not supported"),
        ("", "&mode=ssl", "SSL"),
    ],
)
def test_an_email_that_fails_gives_the_servers_reason(caplog, login, options, reason):
    with MailServer() as server:
        url = server.apprise_url.replace("//", f"//{login}") + f"&to=a@example.com{options}"
        error = Destination(url, "Entry 1").send(Message("a", "b"))
    assert reason in error
    assert "s3cret" not in error + caplog.text
