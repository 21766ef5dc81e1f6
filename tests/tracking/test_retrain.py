import math
import os
import shutil
import socket
import subprocess
import sys

import polars as pl
import pytest

import ghvae
from ghvae.flows.runs import running
from ghvae.store.home import Home
from ghvae.tracking import retrain
from ghvae.tracking.database import own_uri
from ghvae.tracking.registry import Registry
from ghvae.tracking.state import NAME, moved_alias
from ghvae.tracking.training import tracked_run
from ghvae.training import schedule
from tests.pipeline import (
    QUICK_TRAINING,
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

# Slow swings, which the pretrained model does not expect, leave a challenger something to win.
POSTS = simulated(90, "abcd", shifts={at: 0.15 * math.sin(at / 4) for at in range(90)})
LOAD = """
import importlib.util, sys, mlflow
# As where ghvae is not installed.
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder)]
sys.path[:] = [at for at in sys.path if not importlib.machinery.PathFinder.find_spec("ghvae", [at])]
assert not importlib.util.find_spec("ghvae")
model = mlflow.pyfunc.load_model("models:/ghvae@champion")
print(model.predict(model.input_example)["p_value"].count())
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory, empty_mlflow_db):
    home = tmp_path_factory.mktemp("trained")
    configure(home, QUICK_TRAINING)
    shutil.copy(empty_mlflow_db, home)
    run_steps(home, saved(between(POSTS, 0, 69), home / "posts.csv"), train=True)
    return home


@pytest.fixture
def home(trained, tmp_path):
    """A copy, which is also a home that has moved, to a path that needs quoting."""
    return shutil.copytree(trained, tmp_path / "it's 50% [new] #1")


def add(home, first, last):
    return run_steps(home, saved(between(POSTS, first, last), home / "posts.csv"), train=True)


def notices(home):
    with Home(home).reading() as db:
        return moved_alias(Home(home), db)


def champion(home):
    return value(home, "select arg_max(model_version, list_max(took_force_on)) from models")


def test_a_small_backfill_is_scored_by_the_pretrained_model_and_trains_once_at_the_end(trained):
    models = query(trained, "from models")
    assert models["trained_through"].to_list() == [None, day(69)]
    assert models["verdict"].to_list() == ["pretrained", "promoted"]
    assert models["model_version"].equals(models["registry_version"], check_names=False)
    assert Registry(trained).champion() == champion(trained) > 1
    seen = "from drift_scores join models using (model_version) where day <= trained_through"
    assert query(trained, seen).is_empty()


def test_a_large_backfill_trains_early_too_and_scores_its_later_days_with_that_model(
    tracked_home, monkeypatch
):
    monkeypatch.setattr(schedule, "EARLY_SEGMENTS", 4 * 60)
    configure(tracked_home, QUICK_TRAINING)
    add(tracked_home, 0, 69)
    models = query(tracked_home, "from models")
    assert models["trained_through"].to_list() == [None, day(59), day(69)]
    assert models["verdict"][1] == "promoted"
    first_days = query(tracked_home, "select min(day) from drift_scores where model_version = 2")
    assert first_days.item() == day(60)


def test_detect_gives_the_rows_of_the_pipeline(trained):
    scores = ghvae.detect(between(POSTS, 0, 69))
    assert scores.equals(query(trained, "from drift_scores order by all")[scores.columns])


def test_a_training_is_logged_for_review(trained):
    client = Registry(trained).client
    version = client.get_model_version(NAME, "2")
    run = client.get_run(version.run_id)
    assert run.data.params["steps"] == "20" and run.data.params["fingerprint"]
    assert {"elbo", "elbo_log_p_z", "gain_over_closed_form"} <= run.data.metrics.keys()
    figures = run.data.metrics
    gain = figures["heldout_likelihood"] - figures["champion_likelihood"]
    assert figures["gain_over_champion"] == pytest.approx(gain)
    assert run.info.run_name == f"v2 promoted {day(69)}"
    assert len(client.get_metric_history(version.run_id, "elbo")) > 1
    assert run.inputs.dataset_inputs[0].dataset.name == "segments"
    assert any(file.path.endswith(".png") for file in client.list_artifacts(version.run_id))
    card = client.get_run(version.run_id).data.tags["mlflow.note.content"]
    assert "| | Champion | Challenger |" in card and "| Alarms | " in card
    assert not list(trained.glob("mlartifacts/**/*.pkl"))


def test_a_history_cut_earlier_has_the_same_scores(trained, tracked_home):
    configure(tracked_home, QUICK_TRAINING)
    add(tracked_home, 0, 39)
    whole = results(trained, ["drift_scores"])["drift_scores"]
    cut = results(tracked_home, ["drift_scores"])["drift_scores"]
    assert cut == [row for row in whole if row["day"] <= day(39)]


def test_training_is_due_by_days_of_new_data(home):
    assert add(home, 70, 75).trainings == []
    assert [row["trained_through"] for row in add(home, 76, 76).trainings] == [day(76)]


def test_the_champion_of_a_moved_home_loads_where_ghvae_is_not_installed(trained, tmp_path):
    first = shutil.copytree(trained, tmp_path / "first")
    run_steps(first, train=True)
    moved = first.rename(tmp_path / "second place")
    run_steps(moved, train=True)
    assert value(moved, "select count(*) from posts") == 70 * 4 * 30
    variables = {
        "MLFLOW_TRACKING_URI": own_uri(moved / "mlflow.db"),
        "MLFLOW_ALLOW_PICKLE_DESERIALIZATION": "false",
    }
    loaded = subprocess.run(
        [sys.executable, "-c", LOAD], env=os.environ | variables, capture_output=True, text=True
    )
    assert loaded.stdout.strip() == "3", loaded.stderr
    needs = [*moved.glob("mlartifacts/**/requirements.txt"), *moved.glob("mlartifacts/**/*.yaml")]
    assert all("ghvae" not in file.read_text() for file in needs)
    assert "polars" in needs[0].read_text()


def test_moving_the_alias_changes_only_the_days_still_to_score(home):
    before = results(home, ["drift_scores"])["drift_scores"]
    assert notices(home) == []
    Registry(home).set_champion(1)
    assert notices(home) == ["The alias champion was moved to version 1. The next run adopts it."]
    add(home, 70, 71)
    assert notices(home) == []
    late = between(POSTS, 60, 60)[:1].with_columns(pl.col("id") + "late")
    run_steps(home, saved(late, home / "late.csv"), train=True)
    after = results(home, ["drift_scores"])["drift_scores"]
    assert {row["model_version"] for row in after if row["day"] >= day(70)} == {1}
    assert [row["model_version"] for row in after if row["day"] < day(70)] == [
        row["model_version"] for row in before
    ]
    assert Registry(home).champion() == 1


def test_a_training_that_diverges_moves_nothing(home, caplog):
    before = champion(home)
    configure(home, QUICK_TRAINING + "learning_rate = 1e30")
    (row,) = add(home, 70, 77).trainings
    assert row["verdict"] == "rejected" and Registry(home).champion() == before
    assert value(home, "select count(*) from drift_scores where isnan(p_value)") == 0
    Registry(home).set_champion(row["registry_version"])
    add(home, 78, 78)
    note = "Version 2 goes on scoring: the alias champion names version 3, which diverged"
    assert champion(home) == before and note in caplog.text
    assert [note in line for line in run_steps(home, train=True).notes] == [True]


def test_a_version_that_a_person_deleted_stays_gone_and_its_run_stays(home):
    registry = Registry(home)
    run_id = registry.client.get_model_version(NAME, "2").run_id
    registry.set_champion(1)
    registry.client.delete_model_version(NAME, "2")
    run_steps(home, train=True)
    assert [int(found.version) for found in registry.client.search_model_versions()] == [1]
    assert registry.client.get_run(run_id).info.lifecycle_stage == "active"
    assert champion(home) == registry.champion() == 1


def test_a_run_with_nothing_to_tell_mlflow_does_not_open_it(home, monkeypatch):
    for _ in range(2):
        run_steps(home, train=True)
    monkeypatch.setattr(Registry, "__init__", lambda *_: pytest.fail("MLflow was opened"))
    assert add(home, 70, 70).days_scored == 4


@pytest.mark.parametrize(
    ("uri", "named"), [("databricks://work", "Databricks"), ("file:mlruns", "a folder of files")]
)
def test_stores_with_other_rules_are_refused_by_name(tmp_path, monkeypatch, uri, named):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    with pytest.raises(ghvae.GhvaeError, match=f"MLFLOW_TRACKING_URI names {named}"):
        Registry(tmp_path)


def test_an_interrupted_training_is_not_left_running(home):
    registry = Registry(home)
    with pytest.raises(KeyboardInterrupt), tracked_run(registry, "cut short", {}) as run_id:
        raise KeyboardInterrupt
    assert registry.client.get_run(run_id).info.status == "KILLED"


def test_scoring_goes_on_while_mlflow_is_down(home, monkeypatch, caplog):
    before = champion(home)
    with socket.socket() as unlistening, monkeypatch.context() as patch:
        unlistening.bind(("127.0.0.1", 0))
        port = unlistening.getsockname()[1]
        patch.setenv("MLFLOW_TRACKING_URI", f"http://me:hunter2@127.0.0.1:{port}")
        patch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        run = add(home, 70, 79)
    assert (run.trainings, run.days_scored) == ([], 40)
    assert (
        value(home, f"select max(model_version) from drift_scores where day > '{day(69)}'")
        == before
    )
    message = value(home, "select message from runs where outcome = 'partial'")
    assert "MLflow failed" in message and "hunter2" not in message + caplog.text
    assert len(run_steps(home, train=True).trainings) == 1


def test_a_lost_registry_is_filled_again_from_the_home(trained, tmp_path, empty_mlflow_db):
    home = shutil.copytree(trained, tmp_path / "home")
    shutil.copy(empty_mlflow_db, home)
    run_steps(home, train=True)
    assert Registry(home).champion() == champion(trained)
    assert results(home, ["models"]) == results(trained, ["models"])


@pytest.mark.parametrize("newcomer_first", [False, True])
def test_two_homes_share_a_server_and_the_one_that_filled_it_keeps_the_name(
    home, tmp_path, monkeypatch, newcomer_first
):
    shared, other = (home / "mlflow.db").rename(tmp_path / "shared.db"), tmp_path / "other"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", own_uri(shared))
    few = saved(between(POSTS, 0, 1), tmp_path / "few.csv")
    runs = [lambda: run_steps(home, train=True), lambda: run_steps(other, few, train=True)]
    for run in [*runs[:: -1 if newcomer_first else 1], *runs]:
        assert run().problems == []
    first, second = Registry(home.rename(tmp_path / "moved")), Registry(other)
    assert first.name == "ghvae" and second.name.startswith("ghvae-")
    assert (first.champion(), second.champion()) == (2, 1) == (champion(tmp_path / "moved"), 1)
    assert [len(it.client.search_runs([it.experiment_id])) for it in (first, second)] == [2, 1]


def test_retraining_by_hand_needs_no_new_data(home):
    with running(home, "retrain") as run:
        assert retrain.due_trainings(run, "new-data") == []
        (through,) = retrain.due_trainings(run, "now")
        retrain.train(run, through)
    assert [row["model_version"] for row in run.trainings] == [3]
