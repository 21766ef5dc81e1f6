"""A topic that is too large to embed whole gets a fast scorer and a sample, and no drift."""

import os
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from ghvae import progress
from ghvae.sentiment.encoder import Encoder
from ghvae.store.home import Home
from tests.pipeline import between, day, query, results, run_steps, saved, simulated, value
from tests.sentiment.scoring import sentiment

pytestmark = pytest.mark.slow

MOST = 300  # texts, of which 100 are the sample
USUAL = simulated(30, per_day=9, text=True)
BUSY = between(simulated(31, per_day=400, seed=1, text=True), 30, 30).with_columns(
    id=pl.format("busy{}", "id")
)


@pytest.fixture
def embedded(encoder, monkeypatch):
    """The texts that reach the network."""
    os.environ["GHVAE_MAX_EMBEDDED_TEXTS"] = str(MOST)
    seen, real = [], Encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda texts: seen.extend(texts) or real(encoder, texts))
    return seen


def load(home, posts):
    return run_steps(home, saved(posts, home.parent / "posts.csv"))


def shares(home):
    with Home(home).reading() as db:
        return dict(db.frame("select day, share from text_days").rows())


def version(home):
    return value(home, "select distinct scorer_version from posts where topic = 'a'")


def test_a_large_load_embeds_only_a_sample_and_later_days_whole(tmp_path, embedded, caplog, ghvae):
    home, posts = tmp_path / "home", simulated(21, per_day=50, text=True)
    run = load(home, between(posts, 0, 19))
    assert "teaches each a fast scorer" in caplog.text
    assert "a fair sample of 10.0%" in run.notes[0]
    assert 100 <= len(embedded) == len(set(embedded)) < 130
    some = query(home, "select text, sentiment from posts").sample(40, seed=0)
    assert some["sentiment"].to_list() == pytest.approx(
        sentiment("multilingual", some["text"]), abs=0.2
    )

    fast, before = version(home), results(home, ["posts"])
    ghvae("rescore", "--home", home)
    assert results(home, ["posts"]) == before
    embedded.clear()
    assert not load(home, between(posts, 20, 20)).notes
    assert len(embedded) == 50 and shares(home)[day(20)] == 1
    assert version(home) == fast and fast.startswith("1+fast.")

    for number in "21":
        ghvae("undo", number, "--home", home)
    with Home(home).reading() as db:
        assert [db.count(table) for table in ("vectors", "text_days", "fast_scorers")] == [0, 0, 0]


def test_crossing_the_limit_scores_the_history_alike_and_can_be_undone(tmp_path, embedded, ghvae):
    home = tmp_path / "home"
    load(home, pl.concat([USUAL, USUAL[:5].with_columns(topic=pl.lit("small"))]))
    assert version(home) == "1"
    load(home, BUSY)
    assert version(home).startswith("1+fast.")
    assert value(home, "select scorer_version from topics where topic = 'small'") == "1"
    assert not value(home, "select count(*) from segments where frozen")
    means = query(
        home, "select avg(sentiment) from posts where topic = 'a' group by day order by day"
    )
    sums = query(
        home, "select sum_polarity / n_scored from segments where topic = 'a' order by day"
    )
    assert np.allclose(means.to_series(), sums.to_series())

    os.environ["GHVAE_MAX_EMBEDDED_TEXTS"] = "1000"
    ghvae("rescore", "--home", home, "--scorer", "multilingual")
    assert version(home) == "1" and set(shares(home).values()) == {1}


def test_a_day_that_grows_too_large_poll_by_poll_counts_too(tmp_path, embedded):
    home = tmp_path / "home"
    for posts in (BUSY[:200], BUSY[200:]):
        load(home, posts)
    assert version(home) == "1"
    load(home, BUSY[:10].with_columns(pl.col("created_at").dt.offset_by("1d"), id="text"))
    assert version(home).startswith("1+fast.")
    assert shares(home) == {day(30): 0.25, day(31): 0.25}


def test_a_backlog_is_embedded_newest_first_and_a_part_a_run(tmp_path, embedded):
    home, posts = tmp_path / "home", simulated(3, ["a", "b"], per_day=80, text=True)
    os.environ |= {"GHVAE_ENCODER": "off", "GHVAE_SCORER": "vader"}
    load(home, posts)
    del os.environ["GHVAE_ENCODER"]
    assert f"cover the days after {day(0)}" in run_steps(home).notes[0]
    assert set(embedded) == set(between(posts, 1, 2)["text"])
    assert not run_steps(home).notes
    assert set(embedded) == set(posts["text"])


def test_off_a_terminal_long_work_tells_the_time_left(monkeypatch, caplog):
    now = [0.0]
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: now[0]))
    with caplog.at_level("INFO", "ghvae"), progress.progress("Embedding text", 100) as advance:
        for now[0] in (30, 60, 90):
            advance(10)
    assert caplog.messages == ["Embedding text: 20%, about 4 min left"]
