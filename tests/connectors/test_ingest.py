"""The connectors together with the readers and the store."""

import pytest

from ghvae.connectors import api, folder, poll, step
from ghvae.connectors.settings import Source
from ghvae.flows.runs import running
from ghvae.store.home import Home
from tests.connectors.platforms import ago, stamp
from tests.loopback import Answer


class Killed(BaseException):
    pass


def ingest(home, *sources):
    with running(home, "ingest") as run:
        for source in sources:
            step.poll_source(run, source)
    return run


def stored(home):
    with Home(home).reading() as db:
        return db.rows("select * from posts order by created_at")


def test_faults_and_a_restart_lose_nothing_and_double_nothing(platform, tmp_path, monkeypatch):
    for number in range(150):
        platform.post(ago(minutes=10 * (150 - number)), f"I love number {number}")
    source = platform.source(backfill_days=2)
    monkeypatch.setattr(poll, "PAGES_A_DELIVERY", 2)

    def killed_after_one(*arguments, **keywords):
        yield next(deliveries := poll.poll(*arguments, **keywords))
        deliveries.close()
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(step, "poll", killed_after_one)
        ingest(tmp_path, source)
    assert 0 < len(stored(tmp_path)) < 150

    platform.fail_next(Answer(429, {}), Answer(500, {}), Answer(200, [0] * 9, cut=True), after=1)
    for _ in range(2):
        assert ingest(tmp_path, source).source_errors == []
    posts = stored(tmp_path)
    assert [post["text"] for post in posts] == [f"I love number {n}" for n in range(150)]
    assert {post["topic"] for post in posts} == {"phones"}
    assert all(post["sentiment"] > 0 and post["reach"] == 7 for post in posts)
    assert posts[0]["url"] in (
        "https://social.example/@ann/1",
        "https://bsky.app/profile/did:plc:ann/post/1",
    )
    assert "en" in posts[0]["attributes"].values()


def test_a_rate_limit_pauses_a_backfill_and_fails_nothing(mastodon, tmp_path):
    for number in range(100):
        mastodon.post(ago(days=3, minutes=number), f"number {number}")
    reset = ("X-RateLimit-Reset", stamp(ago(minutes=-15)))
    mastodon.fail_next(Answer(429, {"error": "Too many requests"}, (reset,)), after=2)
    run = ingest(tmp_path, mastodon.source())
    assert (run.source_errors, run.total.stored) == ([], 40)
    assert "pause of 15 minutes" in run.notes[-1]
    assert ingest(tmp_path, mastodon.source()).total.stored == 60


def test_a_failing_source_does_not_stop_the_others(mastodon, bluesky, tmp_path):
    mastodon.post(ago(hours=2))
    bluesky.post(ago(hours=1))
    mastodon.fail_next(*[Answer(503, {})] * api.ATTEMPTS)
    sources = mastodon.source(), bluesky.source(backfill_days=1)
    (error,) = ingest(tmp_path, *sources).source_errors
    assert "HTTP 503" in error
    assert len(stored(tmp_path)) == 1
    ingest(tmp_path, *sources)
    assert len(stored(tmp_path)) == 2


def test_a_growing_file_without_ids_ends_as_if_it_were_read_once(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "SETTLE_SECONDS", 0)
    (tmp_path / "inbox").mkdir()
    source = Source(path="inbox")
    with (tmp_path / "inbox/log.csv").open("w") as log:
        for part in (
            "created_at,text\n2024-01-01,good\n2024-01-02,no",
            "t good\n2024-01-01,good\n",
        ):
            print(part, end="", file=log, flush=True)
            ingest(tmp_path, source)
    ingest(tmp_path, source)
    assert [post["text"] for post in stored(tmp_path)] == ["good", "good", "not good"]
