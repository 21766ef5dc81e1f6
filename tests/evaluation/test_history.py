import json
import shutil

import polars as pl
import pytest

from tests.pipeline import day, run_steps, saved, simulated, value


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backtest")
    posts = pl.concat([simulated(40, ("a", "b")), simulated(40, ("hit",), shifts={30: -0.6})])
    run_steps(folder / "home", saved(posts, folder / "posts.parquet"))
    return folder / "home"


def contents(home):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in home.rglob("*")
    }


def test_it_reports_beside_baselines_and_leaves_the_home_unchanged(home, ghvae):
    before = contents(home)
    table = ghvae("backtest", "--home", home).stdout
    assert all(word in table for word in ("ghvae", "z-score", "t-test", "days_late", "%"))
    assert contents(home) == before


def test_one_topic_as_json_is_repeatable(home, ghvae):
    command = "backtest", "--home", home, "--topic", "b", "--size", 7, "--format", "json"
    rows = json.loads(ghvae(*command).stdout)
    assert rows == json.loads(ghvae(*command).stdout)
    assert (rows[0]["change"], rows[0]["detector"]) == ("fall", "ghvae")
    assert rows[0]["trials"] <= 24 and rows[0]["caught"] > 0.9


def test_an_unknown_topic_and_a_missing_home_are_named(home, ghvae, tmp_path):
    assert "no topic 'c'" in ghvae("backtest", "--home", home, "--topic", "c", status=1).stderr
    assert "no home" in ghvae("backtest", "--home", tmp_path / "none", status=1).stderr
    assert not (tmp_path / "none").exists()


def test_the_budgets_come_first_in_a_table_and_alone_in_json(home, ghvae):
    table = ghvae("backtest", "--home", home, "--budgets").stdout
    assert table.split()[:3] == ["alarms_per_year", "in_use", "alarms"] and "z-score" not in table
    rows = json.loads(ghvae("backtest", "--home", home, "--budgets", "--format", "json").stdout)
    (in_use,) = (row for row in rows if row["in_use"])
    assert in_use["alarms_per_year"] == 3
    assert in_use["alarms"] == value(home, "select count(*) from drift_events") > 0


def test_dated_incidents_are_scored_in_a_home_and_from_a_folder(home, ghvae, tmp_path, monkeypatch):
    monkeypatch.setattr("ghvae.tracking.retrain.due_trainings", lambda run, when: [])
    dated = tmp_path / "incidents.csv"
    dated.write_text(f"topic,first_day,last_day,hour\nhit,{day(30)},{day(30)},0\n")
    shutil.copy(home.parent / "posts.parquet", tmp_path)
    of_home, of_folder = (
        json.loads(ghvae("backtest", "--home", home, "--incidents", path, "--format=json").stdout)
        for path in (dated, tmp_path)
    )
    assert of_home == of_folder
    assert (of_home[0]["detector"], of_home[0]["caught"]) == ("ghvae", 1)
