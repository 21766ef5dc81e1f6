import pytest

from ghvae.connectors.settings import Source
from ghvae.errors import SourceError
from tests.connectors.platforms import Collector, ago
from tests.loopback import Answer


def test_ids_that_do_not_tell_the_time(mastodon, tmp_path):
    mastodon.timed_ids = False
    for hours in range(120, 0, -1):  # past 9 and 99, where the order of text and numbers differ
        mastodon.post(ago(hours=hours))
    posts = Collector(mastodon.source(), tmp_path)
    posts.poll()
    assert posts.has_all(mastodon)


def test_a_busy_timeline_is_read_again_once_an_hour(mastodon, tmp_path):
    for minutes in range(400, 0, -1):
        mastodon.post(ago(minutes=minutes))
    posts = Collector(mastodon.source(), tmp_path)
    posts.poll()
    mastodon.post(ago(hours=5))  # it federates late
    for _ in range(2):
        mastodon.post(ago(seconds=1))
        mastodon.requests.clear()
        posts.poll()
        assert len(mastodon.requests) == 3
    assert len(posts.uris) == 402
    posts.cursor["reread_at"] = ago(seconds=1).isoformat()
    posts.poll()
    assert posts.has_all(mastodon)
    assert posts.cursor["reread_at"] > ago(minutes=-59).isoformat()


def test_a_hashtag_in_any_script(mastodon, tmp_path):
    mastodon.hashtag = "手机"
    mastodon.post(ago(hours=1))
    posts = Collector(Source(kind="mastodon", url=mastodon.url + "/", hashtag="#手机"), tmp_path)
    posts.poll()
    assert posts.has_all(mastodon)


def test_a_token_is_asked_for_and_then_sent(mastodon, tmp_path, monkeypatch):
    mastodon.token = "s3cret"
    mastodon.post(ago(hours=1))
    with pytest.raises(SourceError, match=r"401.*token_env"):
        Collector(mastodon.source(), tmp_path).poll()
    posts = Collector(mastodon.source(token_env="SOCIAL_TOKEN"), tmp_path)
    with pytest.raises(SourceError, match="Set SOCIAL_TOKEN"):
        posts.poll()
    monkeypatch.setenv("SOCIAL_TOKEN", "s3cret\n")
    posts.poll()
    assert posts.has_all(mastodon)
    assert "s3cret" not in str(posts.cursor)


def test_a_server_that_ignores_min_id_is_named(mastodon, tmp_path):
    mastodon.post(ago(hours=1))
    mastodon.fail_next(*[Answer(200, mastodon.posts)] * 3)
    with pytest.raises(SourceError, match="does not page"):
        Collector(mastodon.source(), tmp_path).poll()


def test_an_answer_of_another_shape_is_named(mastodon, tmp_path):
    mastodon.fail_next(Answer(200, {"hello": "world"}))
    with pytest.raises(SourceError, match="did not answer with statuses"):
        Collector(mastodon.source(), tmp_path).poll()
