import json
import shutil
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from ghvae.flows.runs import running
from ghvae.store.home import Home
from ghvae.tracking.state import Tracked
from tests.pipeline import START, configure, run_steps, saved, simulated


def until(days_ago, **arguments):
    posts = simulated(**arguments)
    shift = datetime.now(UTC).date() - START - timedelta(days_ago + arguments["days"] - 1)
    return posts.with_columns(pl.col("created_at") + shift)


def status(ghvae, home, code):
    return json.loads(ghvae("status", "--home", home, "--json", status=code).stdout)


@pytest.fixture(scope="module")
def two_days(tmp_path_factory):
    home = tmp_path_factory.mktemp("two days")
    run_steps(home, saved(until(1, days=2), home / "a.csv"))
    return home


@pytest.fixture
def quiet(two_days, tmp_path):
    return shutil.copytree(two_days, tmp_path, dirs_exist_ok=True)


def test_a_fresh_home_is_well_and_shows_its_open_event(tmp_path, ghvae):
    run_steps(tmp_path, saved(until(1, days=20, shifts={19: -0.7}), tmp_path / "a.csv"))
    found = status(ghvae, tmp_path, 0)
    assert (found["posts"], found["champion"]["model_version"]) == (600, 1)
    assert [event["topic"] for event in found["open_events"]] == ["a"]
    assert "Nothing is stale." in ghvae("status", "--home", tmp_path).stdout


def test_a_silent_topic_is_stale_until_it_counts_as_retired(tmp_path, ghvae):
    ages = {"live": 1, "silent": 10, "retired": 40}
    posts = pl.concat(until(age, days=2, topics=[topic]) for topic, age in ages.items())
    run_steps(tmp_path, saved(posts, tmp_path / "a.csv"))
    assert [t["topic"] for t in status(ghvae, tmp_path, 1)["topics"] if t["stale"]] == ["silent"]


def test_a_source_that_fails_or_was_never_polled_is_stale(quiet, ghvae):
    configure(quiet, '[[sources]]\nname = "drop"\npath = "inbox"')
    assert status(ghvae, quiet, 1)["problems"] == ["The source drop has never been polled."]
    run_steps(quiet)
    assert "does not exist" in ghvae("status", "--home", quiet, status=1).stdout
    (quiet / "inbox").mkdir()
    run_steps(quiet)
    assert status(ghvae, quiet, 0)["sources"][0]["last_polled_at"]


def test_a_failed_run_shows_although_it_published_nothing(quiet, ghvae):
    with pytest.raises(ZeroDivisionError), running(quiet, "daily"):
        raise ZeroDivisionError("at postgresql://me:hunter2@db/x")
    (problem,) = status(ghvae, quiet, 1)["problems"]
    assert "ZeroDivisionError" in problem and "hunter2" not in problem


def test_a_recent_gap_in_a_source_is_a_note(quiet, ghvae):
    now = datetime.now(UTC)
    ages = {"recent": timedelta(1), "old": timedelta(30)}
    gaps = [
        {"source": name, "started_at": now - 2 * age, "ended_at": now - age}
        for name, age in ages.items()
    ]
    with Home(quiet).writing() as db:
        db.upsert("gaps", gaps)
    (note,) = status(ghvae, quiet, 0)["notices"]
    assert note.startswith("The source recent could not read the posts from")


def test_a_run_that_is_still_at_work_is_not_taken_for_an_interrupted_one(quiet, ghvae):
    with running(quiet, "ingest") as run:
        run.record()
        assert status(ghvae, quiet, 0)["problems"] == []
    assert "`ingest` was interrupted" in status(ghvae, quiet, 1)["problems"][0]


def test_a_post_in_the_future_does_not_make_a_dead_topic_fresh(tmp_path, ghvae):
    posts = pl.concat(
        [until(10, days=2), until(-30, days=1, per_day=1).with_columns(id=pl.lit("x"))]
    )
    run_steps(tmp_path, saved(posts, tmp_path / "a.csv"))
    (problem,) = status(ghvae, tmp_path, 1)["problems"]
    assert problem.endswith(f"no post since {datetime.now(UTC).date() - timedelta(10)}.")


def test_a_refused_champion_and_a_typo_are_problems(quiet, ghvae):
    with Home(quiet).writing() as db:
        db.save(Tracked(champion_note="Version 1 goes on scoring."))
    configure(quiet, "min_post = 5")
    typo, champion = status(ghvae, quiet, 1)["problems"]
    assert "`min_post`" in typo and champion == "Version 1 goes on scoring."
