import shutil

import polars as pl
import pytest

from ghvae.errors import InputError
from tests.pipeline import (
    configure,
    day,
    query,
    results,
    run_steps,
    saved,
    simulated,
    value,
)

# The labels sit far above what the text says, so a change of scorer is a large step.
POSTS = simulated(45, text=True).with_columns(
    score=simulated(45, shifts=dict.fromkeys(range(45), 0.5))["score"]
)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loaded")
    run_steps(folder / "home", saved(POSTS, folder / "posts.csv"))
    return folder


@pytest.fixture
def home(loaded, tmp_path):
    shutil.copytree(loaded / "home", tmp_path / "home")
    return tmp_path / "home"


def test_a_new_scorer_gives_what_it_would_have_from_the_start(home, loaded, tmp_path, ghvae):
    ghvae("rescore", "--home", home, "--topic", "a", "--scorer", "vader")
    run_steps(tmp_path / "clean", loaded / "posts.csv", from_text=True)
    of_the_file = ["attributes"]  # has the score column where that was not used
    assert results(home, without=of_the_file) == results(tmp_path / "clean", without=of_the_file)


def test_labels_are_replaced_only_in_a_topic_that_is_named(home, ghvae):
    before = results(home)
    ghvae("rescore", "--home", home, "--scorer", "vader")
    assert results(home) == before


def test_days_without_text_keep_their_rows_and_make_no_drift(home, ghvae):
    old = f"from drift_scores where day < '{day(20)}'"
    ghvae("forget", "--home", home, "--text-before", day(20))
    before = query(home, old)
    assert (
        "text of 20 days is gone"
        in ghvae("rescore", "--home", home, "--topic", "a", "--scorer", "vader").stderr
    )
    assert query(home, old).equals(before)
    later = query(home, f"from drift_scores where day >= '{day(20)}'")
    assert later["status"][:7].to_list() == ["warming_up"] * 7
    assert later["members"].explode().min() == day(20)
    assert later.filter(pl.col("day") < day(30), status="drift").is_empty()


def test_new_settings_reach_the_past(home, loaded, tmp_path, ghvae):
    settings = 'timezone = "America/Los_Angeles"\nmin_posts = 15\nfalse_alarm_rate = 0.02'
    for folder in (home, tmp_path / "clean"):
        configure(folder, settings)
    ghvae("rescore", "--home", home)
    run_steps(tmp_path / "clean", loaded / "posts.csv")
    assert results(home, without=["event_id"]) == results(tmp_path / "clean", without=["event_id"])
    assert value(home, "select min(day) from drift_scores") == day(-1)


def test_a_topic_without_text_or_an_unknown_one_is_refused(tmp_path, ghvae):
    run_steps(tmp_path, saved(simulated(2), tmp_path / "posts.csv"))
    command = ("rescore", "--home", tmp_path, "--scorer", "vader", "--topic")
    assert "has no text" in ghvae(*command, "a", status=1).stderr
    assert "no topic 'A'. The nearest is 'a'" in ghvae(*command, "A", status=1).stderr


def test_a_dry_run_or_a_failure_changes_nothing(home, ghvae, monkeypatch):
    command = ("rescore", "--home", home, "--topic", "a", "--scorer", "vader")
    before = (home / "manifest.json").read_bytes()
    shown = ghvae(*command, "--dry-run").stdout
    assert "from column:score to vader (version 2)" in shown and "1350" in shown.replace(",", "")
    assert (home / "manifest.json").read_bytes() == before

    def fail(run, workers):
        raise InputError("at the last step")

    monkeypatch.setattr("ghvae.detection.step.score_days", fail)
    ghvae(*command, status=1)
    assert (home / "manifest.json").read_bytes() == before
