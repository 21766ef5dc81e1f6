import random
from datetime import timedelta

import pytest

from ghvae.errors import SourceError
from tests.connectors.platforms import Collector, ago
from tests.loopback import Answer
from tests.pipeline import configure, run_steps


@pytest.mark.parametrize("seed", range(5))
def test_more_hits_than_the_cursor_reaches_and_many_at_one_instant(bluesky, tmp_path, seed):
    draw, start = random.Random(seed), ago(hours=30)
    for tick in draw.sample(range(40), 12):
        for _ in range(draw.choice([1, 2, 99, 100, 101, 150])):
            bluesky.post(start + timedelta(milliseconds=tick))
    posts = Collector(bluesky.source(), tmp_path)
    posts.poll()
    assert posts.has_all(bluesky)


@pytest.mark.parametrize("by_indexing", [False, True])
@pytest.mark.parametrize("backdated", [0.01, 0.5, 1])
def test_backdated_posts_cost_no_others(bluesky, tmp_path, by_indexing, backdated):
    draw, bluesky.by_indexing = random.Random(1), by_indexing
    for _ in range(900):
        indexed = ago(hours=draw.uniform(0, 10))
        early = timedelta(hours=draw.uniform(0, 13) if draw.random() < backdated else 0.001)
        bluesky.post(indexed, created=indexed - early)
    posts = Collector(bluesky.source(backfill_days=1), tmp_path)
    posts.poll()
    assert posts.has_all(bluesky)
    assert len(bluesky.requests) < 40


def test_a_refusal_comes_with_its_explanation(bluesky, tmp_path):
    bluesky.fail_next(Answer(400, {"error": "BadRequest", "message": "unclosed quote"}), after=1)
    with pytest.raises(SourceError, match=r"400 BadRequest \(unclosed quote\)"):
        Collector(bluesky.source(), tmp_path).poll()


def test_a_post_dated_in_the_future_does_not_move_the_cursor(bluesky, tmp_path):
    bluesky.post(ago(hours=20), created=ago(days=-400))
    posts = Collector(bluesky.source(), tmp_path)
    posts.poll()
    bluesky.post(ago(hours=10))
    posts.poll()
    assert posts.has_all(bluesky)


def test_a_quiet_query_takes_few_calls(bluesky, tmp_path):
    Collector(bluesky.source(backfill_days=3650), tmp_path).poll()
    assert len(bluesky.requests) < 30


def test_the_session_is_kept_then_refreshed_then_made_anew(bluesky, tmp_path):
    posts = Collector(bluesky.source(), tmp_path)
    posts.poll()
    posts.poll()
    assert (bluesky.logins, bluesky.issued) == (1, 1)
    bluesky.access = None
    posts.poll()
    assert (bluesky.logins, bluesky.issued) == (1, 2)
    bluesky.access = bluesky.refresh = None
    posts.poll()
    assert bluesky.logins == 2
    (session,) = (tmp_path / "sessions").iterdir()
    assert session.stat().st_mode & 0o077 == 0
    assert "s3cret" not in session.read_text()
    assert "access-" not in str(posts.cursor)


@pytest.mark.parametrize("password", ["", "mistyped"])
def test_a_missing_or_wrong_password_names_the_variable(bluesky, tmp_path, monkeypatch, password):
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", password)
    with pytest.raises(SourceError, match="BLUESKY_APP_PASSWORD") as error:
        Collector(bluesky.source(), tmp_path).poll()
    assert "mistyped" not in str(error.value)
    assert len(bluesky.requests) <= 1


def test_a_wrong_password_is_a_failed_source_in_status(bluesky, tmp_path, monkeypatch, ghvae):
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", "mistyped")
    configure(tmp_path, f'[[sources]]\nkind = "bluesky"\nurl = "{bluesky.url}"\nquery = "a"')
    run_steps(tmp_path)
    shown = ghvae("status", "--home", tmp_path, status=1).stdout
    assert "BLUESKY_APP_PASSWORD" in shown and "Nothing is stale" not in shown
