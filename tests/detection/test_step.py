import polars as pl
import pytest

from tests.pipeline import (
    between,
    configure,
    day,
    query,
    results,
    run_steps,
    saved,
    simulated,
    value,
)

SHIFTS = {20: -0.6, **dict.fromkeys(range(30, 45), 0.55)}
POSTS = simulated(45, "ab", shifts=SHIFTS)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    home = tmp_path_factory.mktemp("whole")
    run_steps(home, saved(POSTS, home / "posts.csv"))
    return results(home)


def test_the_planted_changes_are_events_with_evidence(whole):
    found = {
        (event["topic"], event["detected_on"], event["direction"])
        for event in whole["drift_events"]
    }
    assert found >= {
        (topic, day(at), way) for topic in "ab" for at, way in ((20, "down"), (30, "up"))
    }
    assert {row["event_id"] for row in whole["drift_evidence"]} == {
        event["event_id"] for event in whole["drift_events"]
    }


def test_a_second_run_changes_no_row(tmp_path):
    file = saved(POSTS, tmp_path / "posts.csv")
    run_steps(tmp_path, file)
    before = query(tmp_path, "from drift_scores")
    run = run_steps(tmp_path, file)
    assert (run.days_scored, run.new_events) == (0, [])
    assert query(tmp_path, "from drift_scores").equals(before)


def test_a_history_that_comes_in_pieces_ends_as_a_whole_one(tmp_path, whole, monkeypatch):
    monkeypatch.setattr("ghvae.detection.mood.step.ROWS_AT_ONCE", 1)  # and one topic at a time
    first = 0
    for last in (4, 19, 20, 21, 30, 31, 36, 44):
        run_steps(tmp_path, saved(between(POSTS, first, last), tmp_path / "posts.csv"))
        shared = [row for row in whole["drift_scores"] if row["day"] <= day(last)]
        assert results(tmp_path, ["drift_scores"])["drift_scores"] == shared
        first = last + 1
    assert results(tmp_path) == whole


def test_late_posts_rescore_their_topic_from_their_day(tmp_path, whole):
    late = between(POSTS, 20, 20).filter(topic="a")[:10]
    run_steps(tmp_path, saved(POSTS.join(late, on="id", how="anti"), tmp_path / "posts.csv"))
    run = run_steps(tmp_path, saved(late, tmp_path / "posts.csv"))
    assert (run.days_scored, run.new_events) == (25, [])
    assert results(tmp_path) == whole


def test_older_posts_extend_the_history_backwards(tmp_path, whole):
    run_steps(tmp_path, saved(between(POSTS, 25, 44), tmp_path / "posts.csv"))
    run_steps(tmp_path, saved(between(POSTS, 0, 24), tmp_path / "posts.csv"))
    tables = ["windows", "drift_scores", "topics"]
    assert results(tmp_path, tables) == {table: whole[table] for table in tables}


def test_an_event_keeps_its_id_when_its_detection_day_moves(tmp_path):
    posts = POSTS.filter(topic="a")
    missing = between(posts, 30, 30)
    run_steps(tmp_path, saved(posts.join(missing, on="id", how="anti"), tmp_path / "a.csv"))
    rise = f"select event_id, detected_on from drift_events where detected_on >= '{day(30)}'"
    before = query(tmp_path, rise).row(0)
    run_steps(tmp_path, saved(missing, tmp_path / "b.csv"))
    assert before[1] == day(31) and query(tmp_path, rise).row(0) == (before[0], day(30))


def test_an_event_that_late_posts_undo_is_gone(tmp_path):
    posts = simulated(25, per_day=300)
    ordinary = between(posts, 20, 20)
    early = ordinary.sort("score").head(20)  # the day's angriest posts come first
    first = pl.concat([posts.join(ordinary, on="id", how="anti"), early])
    run_steps(tmp_path, saved(first, tmp_path / "a.csv"))
    assert value(tmp_path, "select count(*) from drift_events") == 1
    run_steps(tmp_path, saved(ordinary, tmp_path / "b.csv"))
    assert results(tmp_path, ["drift_events", "drift_evidence"]) == {
        "drift_events": [],
        "drift_evidence": [],
    }


def test_a_new_rate_is_pointed_out(tmp_path, caplog):
    run_steps(tmp_path, saved(simulated(2), tmp_path / "a.csv"))
    configure(tmp_path, "false_alarm_rate = 0.01")
    run_steps(tmp_path)
    assert "`false_alarm_rate` was 0.005 and is now 0.01" in caplog.text
