import json
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from ghvae.steps.publish.results import running
from tests.pipeline import START, configure, run_steps, saved, simulated


def until(days_ago, **arguments):
    posts = simulated(**arguments)
    shift = datetime.now(UTC).date() - START - timedelta(days_ago + arguments["days"] - 1)
    return posts.with_columns(pl.col("created_at") + shift)


def status(ghvae, home, code):
    return json.loads(ghvae("status", "--home", home, "--json", status=code).stdout)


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


def test_a_source_that_fails_or_was_never_polled_is_stale(tmp_path, ghvae):
    run_steps(tmp_path, saved(until(1, days=2), tmp_path / "a.csv"))
    configure(tmp_path, '[[sources]]\nname = "drop"\npath = "inbox"')
    assert status(ghvae, tmp_path, 1)["problems"] == ["The source drop has never been polled."]
    run_steps(tmp_path)
    assert "does not exist" in ghvae("status", "--home", tmp_path, status=1).stdout
    (tmp_path / "inbox").mkdir()
    run_steps(tmp_path)
    assert status(ghvae, tmp_path, 0)["sources"][0]["last_polled_at"]


def test_a_failed_run_shows_although_it_published_nothing(tmp_path, ghvae):
    run_steps(tmp_path, saved(until(1, days=2), tmp_path / "a.csv"))
    with pytest.raises(ZeroDivisionError), running(tmp_path, "daily"):
        raise ZeroDivisionError("at postgresql://me:hunter2@db/x")
    (problem,) = status(ghvae, tmp_path, 1)["problems"]
    assert "ZeroDivisionError" in problem and "hunter2" not in problem
