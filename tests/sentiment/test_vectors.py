"""Each text is embedded once, and its vector lasts exactly as long as the text is stored."""

import os
import pickle

import polars as pl
import pytest

from ghvae.flows.pipeline import run_stages
from ghvae.flows.runs import running
from ghvae.sentiment import embedding, scorer, vectors
from ghvae.sentiment.advice import better_scorings
from ghvae.sentiment.embedding import embed
from ghvae.sentiment.encoder import from_column, unpack
from ghvae.store.home import Home
from tests.pipeline import day, run_steps, saved, simulated, value

pytestmark = pytest.mark.slow

TEXTS = ["slow login", "Acme is great", "SLOW login @ann", "lost parcel", "https://a.example", "ok"]
PREPARED = ["lost parcel", "ok", "slow login", "x is great"]
POSTS = simulated(2, ["Acme"], per_day=3).with_columns(text=pl.Series(TEXTS), score=-0.5)


@pytest.fixture
def embedded(encoder, monkeypatch):
    """The texts that reach the network."""
    seen, real = [], encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda texts: seen.extend(texts) or real(texts))
    return seen


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


def load(home, posts=POSTS, **options):
    options |= {} if options.get("from_text") else {"score_range": (-1, 1)}
    run_steps(home, saved(posts, home.parent / "posts.csv"), **options)


def stored(home, topic="Acme"):
    """The posts that have a vector, which must be their text's, and the number of vectors."""
    with Home(home).reading() as db:
        posts = db.frame(
            "select text, vector from posts join vectors using (topic, day) "
            "where md5(text) = text_digest and topic = ? order by created_at",
            [topic],
        )
        found = unpack(from_column(posts["vector"]))
        assert found == pytest.approx(embed(posts["text"], names=["Acme"]), abs=0.002)
        return posts["text"].to_list(), db.count("vectors")


def waiting(home):
    return list((home / embedding.FOLDER).glob("*"))


@pytest.mark.parametrize(
    ("name", "from_text"), [("multilingual", True), ("vader", True), ("vader", False)]
)
def test_each_text_is_embedded_once_whatever_gives_its_sentiment(home, embedded, name, from_text):
    os.environ["GHVAE_SCORER"] = name
    load(home, from_text=from_text)
    load(home, from_text=from_text)
    assert sorted(embedded) == PREPARED
    assert not waiting(home)
    assert stored(home) == ([*TEXTS[:4], "ok"], 5)


def test_workers_share_the_embedding(home, embedded, monkeypatch):
    monkeypatch.setattr(vectors, "JOB_TEXTS", 2)
    shares = []

    def one_by_one(work, jobs):
        shares.extend(job for job in jobs if work is vectors.embed_texts)
        return [result for job in jobs for result in work([pickle.loads(pickle.dumps(job))])]

    os.environ["GHVAE_SCORER"] = "vader"
    file = saved(POSTS.drop("score"), home.parent / "posts.csv")
    with running(home, "daily") as run:
        run_stages(run, ["ingest", "build"], paths=[str(file)], workers=one_by_one)
    assert len(shares) == 3 and sorted(embedded) == PREPARED
    assert stored(home)[1] == 5


def test_a_rescore_by_the_default_scorer_uses_the_stored_vectors(home, embedded, ghvae):
    os.environ["GHVAE_SCORER"] = "vader"
    load(home, from_text=True)
    del os.environ["GHVAE_SCORER"]
    assert (
        "`ghvae rescore --scorer multilingual`" in ghvae("status", "--home", home, status=1).stdout
    )
    ghvae("rescore", "--home", home)
    assert value(home, "select distinct scorer from posts") == "multilingual"
    assert sorted(embedded) == PREPARED
    with Home(home).reading() as db:
        assert not better_scorings(db, home, "multilingual")


def poll(home, posts):
    file = saved(posts.drop("score"), home.parent / "poll.csv")
    with running(home, "ingest") as run:
        run_stages(run, ["ingest", "build"], paths=[str(file)])


def test_a_backlog_holds_up_no_command_or_poll_and_waits_for_the_daily_run(home, embedded, ghvae):
    os.environ |= {"GHVAE_ENCODER": "off", "GHVAE_SCORER": "vader"}
    load(home, POSTS[:3], from_text=True)
    del os.environ["GHVAE_ENCODER"]
    ghvae("forget", "--home", home, "--id", "Acme1")
    assert not embedded

    poll(home, POSTS[3])
    assert embedded == ["lost parcel"]
    run_steps(home)
    assert stored(home) == ([TEXTS[0], *TEXTS[2:4]], 3)


@pytest.fixture
def interrupted(home, embedded, encoder, monkeypatch):
    """A home whose first run ended after one round of two texts."""
    monkeypatch.setattr(scorer, "ROUND_TEXTS", 2)
    real = encoder.encode

    def once(texts):
        if embedded:
            raise KeyboardInterrupt
        return real(texts)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(encoder, "encode", once)
        load(home, from_text=True)
    assert len(embedded) == 2
    return home


def test_an_interrupted_run_does_not_embed_again_what_it_finished(interrupted, embedded):
    poll(interrupted, POSTS[0].with_columns(topic=pl.lit("other"), text=pl.lit("meanwhile")))
    load(interrupted, from_text=True)
    assert sorted(embedded) == sorted([*PREPARED, "meanwhile"])


def test_a_damaged_file_of_waiting_vectors_is_passed_over(interrupted):
    (file,) = waiting(interrupted)
    file.write_bytes(file.read_bytes().replace(b"\x01", b"\x7f"))
    load(interrupted, from_text=True)
    assert stored(interrupted)[1] == 5


def test_forget_erases_what_an_interrupted_run_left(interrupted, ghvae):
    ghvae("forget", "--home", interrupted, "--author", "user0")
    assert not waiting(interrupted)


def test_vectors_follow_edits_erasures_renames_and_undo(home, encoder, ghvae):
    load(home)
    load(home, POSTS[0].with_columns(text=pl.lit("fast login")), replace=True)
    assert stored(home) == (["fast login", *TEXTS[1:4], "ok"], 5)

    ghvae("undo", "2", "--home", home)
    assert stored(home) == ([*TEXTS[1:4], "ok"], 4)
    run_steps(home)
    assert stored(home) == ([*TEXTS[:4], "ok"], 5)
    ghvae("topics", "rename", "Acme", "shop", "--home", home)
    ghvae("forget", "--home", home, "--id", "Acme3")
    assert stored(home, "shop") == ([*TEXTS[:3], "ok"], 4)
    ghvae("forget", "--home", home, "--text-before", day(1))
    assert stored(home, "shop") == (["ok"], 1)
