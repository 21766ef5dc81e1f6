import socket
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from ghvae.connectors import api
from ghvae.errors import SourceError
from tests.connectors.platforms import Mastodon, ago, stamp
from tests.loopback import Answer

PATH = "/api/v1/timelines/tag/phones"


@pytest.fixture
def client(mastodon):
    with closing(api.Api(mastodon.url)) as opened:
        yield opened


@pytest.fixture
def waits(monkeypatch):
    asked = []
    clock = SimpleNamespace(sleep=asked.append, monotonic=time.monotonic, time=time.time)
    monkeypatch.setattr(api, "time", clock)
    return asked


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (429, lambda: {"Retry-After": "100"}),
        (429, lambda: {"X-RateLimit-Reset": stamp(ago(seconds=-100))}),
        (429, lambda: {"RateLimit-Reset": str(int(time.time()) + 100)}),
        (
            200,
            lambda: {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": stamp(ago(seconds=-100))},
        ),
    ],
)
def test_it_waits_for_the_rate_limit(mastodon, client, waits, status, headers):
    mastodon.fail_next(Answer(status, [], tuple(headers().items())))
    assert client.call("GET", PATH) == client.call("GET", PATH) == []
    assert waits == [pytest.approx(100, abs=10)]


def test_a_long_pause_is_left_to_the_next_poll(mastodon, client, waits):
    mastodon.fail_next(Answer(429, {}, (("Retry-After", "3600"),)))
    with pytest.raises(api.Paused, match="pause of 60 minutes"):
        client.call("GET", PATH)
    assert waits == []


def test_a_server_that_never_answers_times_out(monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 0.02)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        closing(api.Api(f"http://127.0.0.1:{silent.getsockname()[1]}")) as client,
        pytest.raises(SourceError, match="Timeout"),
    ):
        client.call("GET", PATH)


def test_a_redirect_is_named_and_not_followed(mastodon, client):
    with Mastodon() as other:
        mastodon.fail_next(Answer(302, {}, (("Location", other.url + PATH),)))
        with pytest.raises(SourceError, match=f"redirects to {other.url}"):
            client.call("GET", PATH, token="s3cret")
        assert other.requests == []


def test_an_answer_past_the_limit_is_refused(mastodon, client, monkeypatch):
    monkeypatch.setattr(api, "MAX_BYTES", 2**20)
    mastodon.fail_next(Answer(200, ["x" * 2**20]))
    with pytest.raises(SourceError, match="over 1 MB"):
        client.call("GET", PATH)


def test_a_token_with_a_line_break_is_not_quoted(client):
    with pytest.raises(SourceError) as error:
        client.call("GET", PATH, token="s3cret\nmore")
    assert "s3cret" not in str(error.value)


def test_credentials_need_https_beyond_this_machine():
    with (
        closing(api.Api("http://social.example")) as client,  # never called
        pytest.raises(SourceError, match="use https"),
    ):
        client.require_privacy()
