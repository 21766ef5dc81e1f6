import os
import shutil
from pathlib import Path

import polars as pl
import pytest

from ghvae.ingest.topics import BY_TOPIC
from ghvae.store.home import Home
from tests.pipeline import between, configure, day, query, run_steps, saved, simulated
from tests.segments.homes import SCORED, load, rows, tables

POSTS = pl.concat([simulated(30, shifts={20: -0.7}), simulated(32, "b", shifts={20: -0.7}, seed=1)])
STATE = (*SCORED, "posts", "marks", "marked_days")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    run_steps(home, saved(POSTS, home / "posts.csv"))
    return home


@pytest.fixture
def home(original, tmp_path):
    return shutil.copytree(original, tmp_path / "home")


def event_of(home, topic="a"):
    ((event_id,),) = rows(home, f"select event_id from drift_events where topic = '{topic}'")
    return event_id


@pytest.fixture
def change(ghvae, home, monkeypatch):
    """Run a command, first dry. A kill leaves the files as they are before or after one of its
    renames, so at each of those the home must be wholly as it was, or as it will be."""

    def run(*arguments):
        manifest, before = (home / "manifest.json").read_bytes(), tables(home, STATE)
        assert "ould" in ghvae(*arguments, "--home", home, "--dry-run").output
        assert (home / "manifest.json").read_bytes() == manifest
        seen, replace = [], os.replace

        def watched(source, target):
            replace(source, target)
            if Path(target).name == "manifest.json":
                seen.append(tables(home, STATE))

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", watched)
            output = ghvae(*arguments, "--home", home).output
        assert seen[-1] != before
        assert all(state in (before, seen[-1]) for state in seen)
        return output

    return run


def test_a_mark_and_its_note_survive_rescoring_until_they_are_removed(home, ghvae, change):
    event_id, unmarked = event_of(home), tables(home, STATE)
    shown = f"select mark, note from drift_events where event_id = '{event_id}'"
    change("mark", event_id, "real", "--note", "It's the 'outage'")
    assert query(home, shown).rows() == [("real", "It's the 'outage'")]
    assert rows(home, "select topic, day, learn from marked_days") == [("a", day(20), False)]

    load(
        home,
        between(simulated(30, seed=2), 10, 10)[:5].with_columns(id="late" + pl.col("id")),
        score=True,
    )
    assert "(it was real)" in ghvae("mark", event_id, "false-alarm", "--home", home).output
    assert query(home, shown).rows() == [("false-alarm", "It's the 'outage'")]
    assert rows(home, "select learn from marked_days") == [(True,)]
    members = f"select members from drift_scores where topic = 'a' and day = '{day(25)}'"
    assert day(20) in rows(home, members)[0][0]

    ghvae("mark", event_id, "none", "--home", home)
    assert query(home, shown).rows() == [(None, None)]
    assert day(20) not in rows(home, members)[0][0]
    assert tables(home, ["marks", "marked_days"]) == {"marks": unmarked["marks"], "marked_days": []}


def test_a_renamed_topic_keeps_its_events_marks_and_alerts(home, change):
    event_id = event_of(home)
    with Home(home).writing() as db:
        told = {"key": f"event {event_id}", "kind": "event", "subject": event_id, "status": "sent"}
        db.upsert("alerts", [told | {"topic": "a"}])
        days = {"started_on": day(20), "ended_on": day(20)}
        db.upsert("marks", [{"event_id": event_id, "topic": "a", "mark": "real", **days}])
    configure(home, f'[[known_days]]\ntopic = "a"\nfirst_day = {day(50)}')
    load(home, score=True)
    scores = "select * exclude (topic) from drift_scores where topic {} order by day"
    before = rows(home, scores.format("= 'a'"))

    assert "still names 'a' under [[known_days]]" in change("topics", "rename", "a", "O'Neil $1")
    assert [t.name for t in BY_TOPIC if rows(home, f"from {t.name} where topic = 'a'")] == []
    assert load(home, score=True).days_scored == 0
    assert rows(home, scores.format("!= 'b'")) == before
    assert rows(home, "select subject, topic from alerts") == [(event_id, "O'Neil $1")]

    late = between(POSTS, 5, 5)[:1].with_columns(id=pl.lit("late"), topic=pl.lit("O'Neil $1"))
    assert load(home, late, score=True).new_events == []
    assert rows(home, "select event_id from drift_events where mark = 'real'") == [(event_id,)]


def test_merged_topics_are_as_if_loaded_as_one_and_keep_a_mark(home, ghvae, change, tmp_path):
    load(home, POSTS[:40].with_columns(topic=pl.lit("b")), score=True)
    with Home(home).writing() as db:
        days = {"started_on": day(20), "ended_on": day(20)}
        db.upsert("marks", [{"event_id": "withdrawn", "topic": "a", "mark": "real", **days}])
    assert "now stored once: 40" in change("topics", "merge", "a", "b")
    assert query(home, "select topic, mark from drift_events").rows() == [("b", "real")]

    configure(tmp_path / "one", f"[[known_days]]\nfirst_day = {day(20)}")
    load(tmp_path / "one", POSTS.with_columns(topic=pl.lit("b")), score=True)
    compared = ("segments", "windows", "topics", "drift_scores")
    assert tables(home, compared) == tables(tmp_path / "one", compared)


def test_a_dropped_topic_is_as_if_never_loaded_and_may_be_loaded_again(home, ghvae, change):
    assert "960 posts, 32 scored days, 1 event, 0 marks" in change("topics", "drop", "b")
    assert [t.name for t in BY_TOPIC if rows(home, f"from {t.name} where topic = 'b'")] == []
    assert query(home, "select max(day) from drift_scores").item() == day(29)
    ghvae("topics", "drop", "a", "--home", home)
    assert query(home, "from topics").is_empty()
    assert run_steps(home, home / "posts.csv").total.stored == len(POSTS)


@pytest.mark.parametrize(
    "other", [{"scorer": "'vader'"}, {"scorer_version": "'2'"}, {"scale": "'scores 1 to 5'"}]
)
def test_a_merge_refuses_to_mix_scorers_or_scales(home, ghvae, other):
    with Home(home).writing() as db:
        db.update("topics", other, "topic = 'a'")
    assert "Mixing them" in ghvae("topics", "merge", "a", "b", "--home", home, status=1).output


def test_mistakes_are_refused_with_the_nearest_match(original, ghvae):
    event_id = event_of(original)
    for arguments, advice in (
        (("mark", event_id[:6], "real"), f"The nearest is '{event_id}'"),
        (("mark", "x" + event_id[1:], "real"), f"The nearest is '{event_id}'"),
        (("topics", "drop", "A"), "The nearest is 'a'"),
        (("topics", "merge", "a", "bb"), "The nearest is 'b'"),
        (("topics", "merge", "a", "a"), "into itself"),
        (("topics", "rename", "a", "b"), "ghvae topics merge"),
        (("topics", "rename", "a", " "), "1 to 200 characters"),
    ):
        assert advice in ghvae(*arguments, "--home", original, status=1).output
