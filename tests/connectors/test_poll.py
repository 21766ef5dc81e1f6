"""What holds for both platforms."""

import msgspec
import pytest

from ghvae.connectors import api, poll
from ghvae.errors import SourceError
from tests.connectors.platforms import Collector, Mastodon, ago
from tests.loopback import Answer

FAULTS = {
    "429": Answer(429, {"error": "Too many requests"}, (("Retry-After", "0"),)),
    "500": Answer(500, b"<html>Internal Server Error</html>"),
    "cut": Answer(200, [{"id": "1"}] * 10, cut=True),
    "not json": Answer(200, b"<html>Back soon</html>"),
    "empty": None,
}


@pytest.fixture
def busy(platform):
    for minutes in range(10 * 250, 0, -10):
        platform.post(ago(minutes=minutes))
    return platform


def collector(platform, home):
    return Collector(platform.source(backfill_days=2), home)


def empty_page(platform):
    return Answer(200, [] if isinstance(platform, Mastodon) else {"posts": []})


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_at_any_call_loses_nothing(busy, fault, tmp_path):
    collector(busy, tmp_path).poll()  # logs in
    before = len(busy.requests)
    collector(busy, tmp_path).poll()
    calls = len(busy.requests) - before
    assert calls > 4
    for call in range(calls):
        busy.fail_next(FAULTS[fault] or empty_page(busy), after=call)
        posts = collector(busy, tmp_path)
        posts.poll()
        assert posts.has_all(busy), f"call {call}"


def test_a_restart_after_any_page_loses_nothing(busy, tmp_path, monkeypatch):
    monkeypatch.setattr(poll, "PAGES_A_DELIVERY", 1)
    for pages in range(1, 7):
        posts = collector(busy, tmp_path)
        posts.poll(killed_after=pages)
        assert pages > 2 or not posts.has_all(busy)
        posts.poll()
        assert posts.has_all(busy)


def test_an_outage_keeps_what_came_before_it(busy, tmp_path):
    posts = collector(busy, tmp_path)
    busy.fail_next(*[FAULTS["500"]] * api.ATTEMPTS, after=3)
    with pytest.raises(SourceError, match="HTTP 500"):
        posts.poll()
    assert 0 < len(posts.uris) < len(busy.posts)
    posts.poll()
    assert posts.has_all(busy)


def test_a_long_backfill_goes_on_over_several_polls(busy, tmp_path, monkeypatch):
    monkeypatch.setattr(poll, "MAX_PAGES", 2)
    posts = collector(busy, tmp_path)
    posts.poll()
    assert not posts.has_all(busy)
    for _ in range(4):
        posts.poll()
    assert posts.has_all(busy)


def test_a_later_poll_brings_new_and_late_posts_and_not_the_history(busy, tmp_path):
    posts = collector(busy, tmp_path)
    posts.poll()
    posts.uris.clear()
    busy.post(ago(seconds=1))
    busy.post(ago(hours=5))
    posts.poll()
    assert {post["uri"] for post in busy.posts[-2:]} <= posts.uris
    assert busy.posts[0]["uri"] not in posts.uris


def test_a_feed_that_is_empty_for_a_while_loses_nothing(platform, tmp_path):
    posts = collector(platform, tmp_path)
    posts.poll()
    platform.post(ago(hours=40))
    posts.poll()
    assert posts.has_all(platform)


def test_the_first_poll_stops_at_backfill_days(platform, tmp_path):
    platform.post(ago(days=3))
    platform.post(ago(days=1))
    posts = collector(platform, tmp_path)
    posts.poll()
    assert posts.uris == {platform.posts[1]["uri"]}


def test_a_named_source_starts_again_when_its_subject_changes(bluesky, tmp_path):
    bluesky.post(ago(days=5))
    bluesky.post(ago(hours=1))
    posts = Collector(bluesky.source(name="mine"), tmp_path)
    posts.poll()
    posts.uris.clear()
    posts.source = msgspec.structs.replace(posts.source, query="tablets")
    posts.poll()
    assert posts.has_all(bluesky)
