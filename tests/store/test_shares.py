"""A step that is shared out by topic leaves the tables that it leaves in one piece."""

import pickle

import polars as pl
import pytest

from ghvae.store import shares
from ghvae.store.home import Home
from ghvae.workers import locally


def elsewhere(work, jobs):
    """Each job is done twice, as after a lost worker, and on a copy."""
    return [work(pickle.loads(pickle.dumps([job, job])))[1] for job in jobs]


def spaces(topics, content):
    return [{"topic": topic, "first_posts": content} for topic in topics]


def change(db, topics):
    db.upsert("topic_spaces", spaces(topics["topic"], b"new"))
    db.delete("topic_spaces", "topic = 'b' and topic in (from own)", own=topics)
    return len(topics)


def fail(db, topics):
    change(db, topics)
    raise KeyError


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(shares, "MOST_SHARES", 3)
    with (home := Home(tmp_path)).writing() as db:
        db.upsert("topic_spaces", spaces("abc", b"old"))
        db.upsert("topic_spaces", spaces("de", b"old"))
    return home


def stored(home):
    with home.reading() as db:
        return db.frame("select topic, first_posts from topic_spaces order by topic").rows()


@pytest.mark.parametrize("workers", [locally, elsewhere])
def test_each_topic_gets_its_own_changes_once_and_the_others_stay(home, workers):
    with home.writing() as db:
        assert sum(shares.by_topic(db, workers, change, pl.DataFrame({"topic": [*"abdf"]}))) == 4
    new, old = b"new", b"old"
    assert stored(home) == [("a", new), ("c", old), ("d", new), ("e", old), ("f", new)]


def test_a_share_that_fails_changes_nothing(home):
    before = stored(home)
    with pytest.raises(KeyError), home.writing() as db:
        shares.by_topic(db, elsewhere, fail, pl.DataFrame({"topic": [*"ab"]}))
    assert stored(home) == before
