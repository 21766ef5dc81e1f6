import json
import os
import re
import shutil

import polars as pl
import pytest

from ghvae.config import Settings
from ghvae.sentiment.advice import better_scorings
from ghvae.sentiment.own.step import train_scorer
from ghvae.store.home import Home
from tests.pipeline import between, query, run_steps, saved, simulated, value
from tests.sentiment.labelled import reviews, with_names


def advice(home):
    with Home(home).reading() as db:
        return better_scorings(db, home, "vader")


def test_a_scorer_is_trained_tracked_checked_and_kept_by_version(tracked_home, tmp_path, ghvae):
    from ghvae.tracking.registry import Registry

    home, at = tracked_home, ("--home", tracked_home)
    labelled = saved(with_names(reviews(200)), tmp_path / "labelled.csv")
    report = ghvae("scorer", "train", "bank", labelled, *at).stdout
    assert re.search(r"own:bank \(version 1\) +[01]\.\d+.*\n *vader \(version 2\) +0\.0", report)

    others = saved(with_names(reviews(90, seed=1)), tmp_path / "others.csv")
    vader, own = json.loads(ghvae("scorer", "check", others, "--format", "json", *at).stdout)
    assert (vader["scorer"], own["scorer"], own["posts"]) == ("vader", "own:bank", 90)
    assert vader["macro_recall"] < 0.1 and vader["unread_share"] > 0.9
    assert 0.9 < own["macro_recall"] <= 1

    client = Registry(home).client
    (run,) = client.search_runs([client.get_experiment_by_name("ghvae-scorers").experiment_id])
    assert run.data.metrics["macro_recall"] > 0.9 > run.data.metrics["current_scorer_macro_recall"]

    posts = simulated(4).drop("score").with_columns(reviews(120, seed=2)["text"])
    first = saved(between(posts, 0, 1), tmp_path / "first.csv")
    os.environ["GHVAE_SCORER"] = "own:bank"
    run_steps(home, first)
    assert not advice(home)
    stars = reviews(200).select("text", stars=3 - 2 * pl.col("label"))  # the other way round
    flags = ("--score-column", "stars", "--score-range", 1, 5)
    ghvae("scorer", "train", "bank", saved(stars, tmp_path / "stars.csv"), *flags, *at)
    run_steps(home, saved(between(posts, 2, 3), tmp_path / "second.csv"))
    scorings = "select distinct scorer, scorer_version from posts"
    praise = "select avg(sentiment) from posts where text like '%bagus%'"
    assert query(home, scorings).rows() == [("own:bank", "1")]
    assert value(home, praise) > 0.3
    assert "A better one is there: version 2" in advice(home)[0]

    home = shutil.move(home, tmp_path / "restored")  # a home holds all that its scorers need
    ghvae("rescore", "--home", home)
    assert query(home, scorings).rows() == [("own:bank", "2")]
    assert value(home, praise) < -0.3
    assert not advice(home)

    (home / "scorers" / "bank" / "2.safetensors").write_bytes(b"cut short")
    damage = ghvae("status", "--verify", "--home", home, status=1).stderr
    assert "2.safetensors is damaged" in damage


def test_run_finds_an_own_scorer_in_the_home_that_it_is_given(tmp_path, ghvae):
    train_scorer(
        Home(home := tmp_path / "h4"),
        Settings(encoder="off"),
        "id",
        reviews(60).with_columns(topic=pl.lit("a")),
        None,
    )
    posts = simulated(1, per_day=1).drop("score").with_columns(text=pl.lit("jelek lambat rusak"))
    file = saved(posts, tmp_path / "posts.csv")
    shown = ghvae("run", file, "--scorer", "own:id", "--home", home, "--dry-run").stdout
    assert re.search(r"-0\.\d+ .*jelek", shown)


@pytest.mark.parametrize(
    ("name", "posts", "message"),
    [
        ("bank", with_names(reviews(10)), "too few labelled posts"),
        ("bank", reviews(100).select("text", author=pl.lit("ann")), "--label-column"),
        ("../bank", with_names(reviews(100)), "cannot name a scorer"),
    ],
)
def test_a_refusal_leaves_no_home(name, posts, message, tmp_path, ghvae):
    file = saved(posts, tmp_path / "posts.csv")
    result = ghvae("scorer", "train", name, file, "--home", tmp_path / "home", status=1)
    assert message in result.stderr
    assert not (tmp_path / "home").exists()


def test_check_needs_no_home_and_names_a_missing_scorer(tmp_path, ghvae):
    (file := tmp_path / "posts.csv").write_text("text,label\ngreat,positive\nawful,negative\n")
    command = ("scorer", "check", file, "--home", tmp_path / "home")
    assert "1.000" in ghvae(*command).stdout
    assert "no scorer own:bank" in ghvae(*command, "--scorer", "own:bank", status=1).stderr
    assert not (tmp_path / "home").exists()
