import logging
import os
import socket
from importlib import import_module
from pathlib import Path

import httpx
import pytest

from ghvae.errors import InputError
from ghvae.status.freshness import home_status
from ghvae.store.home import Home
from tests.pipeline import (
    QUICK_TRAINING,
    configure,
    query,
    real_data,
    run_steps,
    saved,
    simulated,
    value,
)
from tests.serving import ask, wait_for

pytestmark = pytest.mark.slow


def prefect(what, **where):
    url = os.environ["PREFECT_API_URL"].replace("//", f"//{os.environ['PREFECT_API_AUTH_STRING']}@")
    return ask(f"{url}/{what}/filter", **where)


def test_run_goes_through_the_flows_and_leaves_a_summary(on_prefect, tracked_home, tmp_path, ghvae):
    configure(tracked_home, QUICK_TRAINING)
    file = saved(simulated(30, ["[a](http://x)", "b"], shifts={25: -0.7}), tmp_path / "posts.csv")
    with file.open("a") as more:
        more.write("x,no date,b,user1,0.5\n")
    out = ghvae("run", file, "--home", tracked_home, "--min-posts", 6).stdout
    assert "1,801 records = 1,800 stored + 0 repeats + 0 skipped + 1 rejected" in out
    assert "Sentiment fell" in out and str(tracked_home / "report.html") in out

    (run,) = query(tracked_home, "from runs").to_dicts()
    assert (run["outcome"], run["days_scored"], len(run["mlflow_run_ids"])) == ("completed", 60, 1)
    ours = {"any_": [run["prefect_run_id"]]}
    (daily,) = prefect("flow_runs", flow_runs={"id": ours})
    assert daily["state_type"] == "COMPLETED"
    tasks = {
        task["name"].rpartition("-")[0] for task in prefect("task_runs", flow_runs={"id": ours})
    }
    assert tasks >= {"ingest_paths", "build_tables", "train", "score_days"}
    (artifact,) = prefect("artifacts", artifacts={"flow_run_id": ours})
    assert "| 1,801 | 1,800 | 0 | 0 | 1 |" in artifact["data"]
    assert "- `[a](http://x)`: " in artifact["data"] and "no date" not in artifact["data"]
    assert "File     posts.csv" in out and "time: created_at" in out and "first post: " in out

    assert "Version 3" in ghvae("retrain", "--home", tracked_home).stdout
    last = value(tracked_home, "select arg_max(prefect_run_id, started_at) from runs")
    (retrain,) = prefect("flow_runs", flow_runs={"id": {"any_": [last]}})
    verdict = value(tracked_home, "select verdict from models where model_version = 3")
    assert retrain["state_name"] == verdict.capitalize()
    assert retrain["state"]["message"].startswith("Version 3, trained through")


def test_a_step_is_retried_unless_it_names_its_fix(on_prefect, tmp_path, monkeypatch):
    from ghvae.errors import CheckError
    from ghvae.flows import build, pipeline, shared

    monkeypatch.setattr(shared, "RETRY_SECONDS", [0, 0])
    failures = [CheckError("mend it"), OSError("a passing fault")]

    def build_tables(run):
        if failures:
            raise failures.pop(0)

    monkeypatch.setattr(pipeline, "build_tables", build_tables)
    with pytest.raises(CheckError):
        build.build(str(tmp_path))
    assert len(failures) == 1
    build.build(str(tmp_path))
    outcomes = query(tmp_path, "select outcome, message from runs order by started_at").rows()
    assert outcomes == [("failed", "mend it"), ("completed", None)]


def test_a_prefect_server_that_is_down_is_named(on_prefect, tmp_path, ghvae):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    file = saved(simulated(1), tmp_path / "posts.csv")
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{unlistening.getsockname()[1]}/api"
        with temporary_settings({PREFECT_API_URL: url}):
            refusal = ghvae("run", file, "--home", tmp_path / "home", status=1).stderr
    assert refusal.startswith("Error: No Prefect server answers")


def test_the_embedded_server_needs_the_secret(prefect_server):
    url = f"{prefect_server['PREFECT_API_URL']}/flows/filter"
    assert httpx.post(url, json={}).status_code == 401


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("a.csv: 'it\\'s' and \"it's\" aren't times.", "a.csv: … and … aren't times."),
        ("The posts' file has no time.\n  first row: secret", "The posts' file has no time."),
        ("It starts with 'a cell that was cut", "It starts with …"),
    ],
)
def test_quotes_are_kept_from_prefect(message, kept):
    from ghvae.flows.shared import without_quotes

    assert without_quotes(message) == kept


@pytest.mark.parametrize("kind", [InputError, ValueError])
def test_no_warning_or_error_leaves_a_post_in_prefects_files(
    on_prefect, tmp_path, monkeypatch, kind
):
    from ghvae.flows import build, pipeline, shared

    marker, own = "zebra" + "finch", f"{kind.__name__}.csv"
    error = kind(f"{own} has {marker!r}.\n{marker}" if kind is InputError else marker)

    def build_tables(run):
        logging.getLogger("ghvae.readers").warning("%s has %r.", own, marker)
        raise error

    monkeypatch.setattr(shared, "RETRY_SECONDS", [0])
    monkeypatch.setattr(pipeline, "build_tables", build_tables)
    state = build.build(str(tmp_path), return_state=True)
    assert state.result(raise_on_failure=False) is error
    said = f"{own} has …." if kind is InputError else "ValueError in test_daily.py, line"
    assert state.message.startswith(said)

    ours = {"any_": [str(state.state_details.flow_run_id)]}
    wait_for(lambda: "Finished in state Failed" in str(prefect("logs", logs={"flow_run_id": ours})))
    wait_for(lambda: said in str(prefect("task_runs", flow_runs={"id": ours})), every=0.2)
    assert f"{own} has …." in str(prefect("logs", logs={"flow_run_id": ours}))
    files = [path for path in Path(os.environ["PREFECT_HOME"]).rglob("*") if path.is_file()]
    assert [path for path in files if marker.encode() in path.read_bytes()] == []
    assert [path for path in files if "storage" in path.parts] == []  # a pickled error


@pytest.mark.parametrize("name", ["ingest", "build"])
def test_any_flow_adopts_a_moved_alias(on_prefect, tracked_home, tmp_path, name):
    from ghvae.tracking.registry import Registry

    configure(tracked_home, QUICK_TRAINING)
    run_steps(tracked_home, saved(simulated(40), tmp_path / "posts.csv"), train=True)
    registry = Registry(tracked_home)
    other = 3 - registry.champion()
    registry.set_champion(other)
    getattr(import_module(f"ghvae.flows.{name}"), name)(str(tracked_home))
    assert home_status(Home(tracked_home))["champion"]["model_version"] == other


def test_a_scheduled_run_that_meets_a_typo_is_listed_by_status(on_prefect, tmp_path, ghvae):
    from ghvae.errors import SettingsError
    from ghvae.flows.ingest import ingest

    configure(tmp_path, "min_post = 5")
    with pytest.raises(SettingsError):
        ingest(str(tmp_path))
    configure(tmp_path, "")
    shown = ghvae("status", "--home", tmp_path, status=1).stdout
    assert "The last ingest run did not complete: Unknown setting `min_post`" in shown


def test_a_retrain_that_trains_nothing_says_why(on_prefect, tracked_home):
    from ghvae.flows.retrain import retrain

    state = retrain(str(tracked_home), return_state=True)
    assert state.name == "Not trained" and "day" in state.message


def test_the_outage_in_real_tweets_is_flagged(on_prefect, tracked_home, ghvae):
    ghvae("run", real_data("meta_tweets.jsonl.gz"), "--topic", "META", "--home", tracked_home)
    with Home(tracked_home).reading() as db:
        assert (db.count("posts"), db.count("segments")) == (26_415, 714)
    scored = query(
        tracked_home, "select day::varchar as day, status from drift_scores where p_value >= 0"
    )
    statuses = dict(scored.rows())
    assert len(statuses) > 600 and len(scored.filter(status="drift")) <= 0.03 * len(statuses)
    assert {statuses[f"2021-10-0{day}"] for day in (4, 5, 6)} & {"warning", "drift"}
    assert value(tracked_home, "select count(*) from models where trained_through is not null") == 1
