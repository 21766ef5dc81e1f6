"""A home of the first release opens whole, and its upgrade does not look like drift."""

import json
import os
from datetime import timedelta
from types import SimpleNamespace

import polars as pl
import pytest

import ghvae
from ghvae.flows.runs import running
from ghvae.ingest.files import ingest_paths
from ghvae.readers.options import ReadOptions
from ghvae.store import manifest
from ghvae.store.home import Home
from ghvae.store.migrations import checksums
from tests.loopback import Webhook
from tests.pipeline import between, day, query, run_steps, saved, simulated
from tests.promises.released import inputs, unpack

KEPT = ("posts", "drift_scores", "drift_latents", "drift_events", "rejected_rows", "alerts")
# What an event is made of. Its sentence may be reworded.
REWORDED = {"drift_events": ["summary"]}


def tables(home, like=None):
    """The tables that must stay, in the columns that they have in `like`."""
    found = {}
    for name in KEPT:
        columns = ", ".join(f'"{column}"' for column in like[name].columns) if like else "*"
        frame = query(home, f"select {columns} from {name} order by all")
        found[name] = frame.drop(REWORDED.get(name, ()), strict=False)
    return found


def changed(home, before):
    return [name for name, now in tables(home, before).items() if not now.equals(before[name])]


@pytest.fixture(scope="module")
def upgrade(tmp_path_factory):
    """One home through what follows an upgrade: a run, the same files again, and more days."""
    with Webhook() as webhook:
        home = unpack(tmp_path_factory.mktemp("released"), webhook.apprise_url)
        seen = SimpleNamespace(home=home, before=tables(home), messages=webhook.messages)
        seen.first_run = run_steps(home, train=True, report=True)
        seen.changed_by_run = changed(home, seen.before)

        with running(home, "ingest") as run:
            for path, options in inputs(home):
                ingest_paths(run, [str(path)], ReadOptions(**options))
        os.utime(home.parent / "inbox" / "labels.csv", (60, 60))
        seen.loaded_again = run.counts | run_steps(home).counts
        seen.changed_by_files = changed(home, seen.before)

        for name in ("scores.csv", "app.csv"):
            posts = pl.read_csv(home.parent / "inputs" / name).filter(pl.col("id") != "bad1")
            posts = between(
                posts.with_columns(pl.col("created_at").str.to_datetime(time_zone="UTC")), 18, 24
            )
            later = posts.with_columns(pl.col("id") + "n", pl.col("created_at") + timedelta(42))
            saved(later, home.parent / "later" / name)
        seen.later_run = run_steps(home, home.parent / "later")
        yield seen


def test_the_fixture_has_what_an_upgrade_could_harm(upgrade):
    assert len(upgrade.before["drift_events"]) == len(upgrade.before["alerts"]) == 5
    assert upgrade.before["drift_scores"]["model_version"].max() == 3


def test_posts_scores_and_events_stay_as_they_were(upgrade):
    assert upgrade.changed_by_run == []
    assert upgrade.first_run.problems == [] and upgrade.first_run.trainings == []
    assert manifest.load(upgrade.home).format == manifest.FORMAT
    assert Home(upgrade.home).verify() == []


def test_the_same_files_add_nothing_though_they_are_now_read_better(upgrade):
    assert len(upgrade.loaded_again) == len(inputs(upgrade.home)) + 1
    assert {name: n.stored for name, n in upgrade.loaded_again.items() if n.stored} == {}
    assert all(counts.repeats for counts in upgrade.loaded_again.values())
    assert upgrade.changed_by_files == []


def test_ordinary_days_after_the_upgrade_raise_no_alarm_and_nothing_is_sent_again(upgrade):
    later = query(upgrade.home, f"from drift_scores where day >= '{day(60)}' and n_posts > 0")
    assert len(later) == 4 * 7 and later["p_value"].null_count() == 0
    assert "drift" not in later["status"] and upgrade.later_run.new_events == []
    assert upgrade.messages == []


def test_its_models_predict_in_ghvae_and_through_mlflow(upgrade):
    import mlflow

    posts = simulated(30, shifts={25: -0.8})
    database = f"sqlite:///{upgrade.home / 'mlflow.db'}"
    client = mlflow.MlflowClient(database, database)
    assert int(client.get_model_version_by_alias("ghvae", "champion").version) == 3
    for version in (1, 3):  # untrained and trained
        own = ghvae.detect(posts, upgrade.home / "models" / f"{version}.safetensors")
        assert day(25) in own.filter(status="drift")["day"]
        model = mlflow.pyfunc.load_model(client.get_model_version_download_uri("ghvae", version))
        theirs = model.predict(posts.drop("author").to_pandas())
        assert theirs["status"].tolist() == own["status"].to_list()


def test_the_quick_commands_read_it_before_any_run_has_upgraded_it(tmp_path, ghvae):
    home = unpack(tmp_path)
    shown = ghvae("sql", "--home", home, "--format", "json", "select count(*) as n from posts")
    assert json.loads(shown.stdout) == [{"n": 3_498}]
    assert "zone" in ghvae("status", "--home", home, status=1).stdout  # its posts are stale


def test_an_upgrade_that_is_cut_short_leaves_the_old_home(tmp_path, monkeypatch):
    home, migrate = unpack(tmp_path), checksums.migrate
    before = (home / "manifest.json").read_bytes()

    def cut_short(db):
        migrate(db)
        db.delete("posts", "topic = 'a'")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checksums, "migrate", cut_short)
        run_steps(home)
    assert (home / "manifest.json").read_bytes() == before
    with Home(home).writing() as db:
        assert (db.manifest.format, db.count("posts")) == (manifest.FORMAT, 3_498)
