"""A home of either release opens whole, and its upgrade does not look like drift."""

import json
import os
from datetime import timedelta
from types import SimpleNamespace

import polars as pl
import pytest

from ghvae.config import load_settings
from ghvae.connectors.step import poll_source
from ghvae.detection.mood import champions
from ghvae.errors import HomeError
from ghvae.flows.runs import running
from ghvae.ingest.files import ingest_paths
from ghvae.ingest.rescore import plan_rescore
from ghvae.migration import step
from ghvae.readers.options import ReadOptions
from ghvae.store import manifest, warehouse
from ghvae.store.catalog import TABLES
from ghvae.store.home import Home
from tests.loopback import Webhook
from tests.migration.homes import inputs, unpack
from tests.pipeline import between, day, query, run_steps, saved

COLUMNS = """
select table_name, column_name, data_type from duckdb_columns() where database_name = 'home'
"""
POSTS = "select id, topic, created_at, day, text, author, scorer, source, file_digest from posts"
IMPORTS = "select import_id, source, imported_at, posts_stored, repeats, sha256 from imports"
GIVEN = {  # what people gave a home, by its format
    1: [
        POSTS,
        "select id, topic, sentiment from posts where starts_with(scorer, 'column:')",
        "select source, line, reason, raw from rejected_rows",
        "select key, status, delivered_at from alerts",
    ],
    2: [
        "from (select * exclude (attributes), attributes::varchar from posts)",
        "select event_id, mark, note from marks",
        "select event_id, mark, note from drift_events where mark is not null",
        IMPORTS,
        "select topic, scorer, scorer_version from topics",
        "select model_version, took_force_on, fingerprint from models",
        "select key, status, delivered_at from alerts",
    ],
}


def given(home, format):
    return {sql: query(home, f"{sql} order by all") for sql in GIVEN[format]}


def changed(home, format, before):
    now = given(home, format)
    return [sql for sql, old in before.items() if not old.equals(now[sql].select(old.columns))]


def event_ids(home):
    return set(query(home, "select event_id from drift_events")["event_id"])


@pytest.fixture(scope="module", params=[1, 2])
def upgrade(request, tmp_path_factory):
    """One home through an upgrade that is cut short, a run, the same files again, and more days."""
    format = request.param
    with Webhook() as webhook:
        home = unpack(tmp_path_factory.mktemp("released"), format, webhook.apprise_url)
        seen = SimpleNamespace(home=home, format=format, messages=webhook.messages)
        seen.before, seen.old_events = given(home, format), event_ids(home)
        seen.old_columns = set(query(home, COLUMNS).rows())
        seen.old_manifest = (home / "manifest.json").read_bytes()

        def killed(run):
            raise KeyboardInterrupt

        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(step, "update", killed)
            run_steps(home)
        seen.manifest_after_kill = (home / "manifest.json").read_bytes()
        seen.damage_after_kill = Home(home).verify()

        seen.first_run = run_steps(home, report=True)
        seen.changed_by_run, seen.events = changed(home, format, seen.before), event_ids(home)

        os.utime(home.parent / "inbox" / "labels.csv", (60, 60))
        with running(home, "ingest") as run:
            for path, options in inputs(home):
                ingest_paths(run, [str(path)], ReadOptions(**options))
            poll_source(run, *run.settings.sources)
            warehouse.publish(run.home)
        seen.loaded_again = run.counts
        seen.changed_by_files = changed(home, format, seen.before)

        for name in ("scores.csv", "app.csv"):
            posts = pl.read_csv(home.parent / "inputs" / name).filter(pl.col("id") != "bad1")
            posts = between(
                posts.with_columns(pl.col("created_at").str.to_datetime(time_zone="UTC")), 18, 24
            )
            later = posts.with_columns(pl.col("id") + "n", pl.col("created_at") + timedelta(42))
            saved(later, home.parent / "later" / name)
        seen.later_run = run_steps(home, home.parent / "later")
        yield seen


def test_an_upgrade_that_is_cut_short_leaves_the_old_home(upgrade):
    assert upgrade.manifest_after_kill == upgrade.old_manifest
    assert upgrade.damage_after_kill == []


def test_what_people_gave_it_stays_and_events_keep_their_ids(upgrade):
    assert all(len(frame) for frame in upgrade.before.values()) and len(upgrade.old_events) >= 4
    assert upgrade.changed_by_run == []
    assert upgrade.old_events <= upgrade.events
    assert upgrade.first_run.problems == []
    assert manifest.load(upgrade.home).format == manifest.FORMAT
    assert Home(upgrade.home).verify(published=True) == []
    assert not [path for path in upgrade.home.glob("**/*") if path.stat().st_mode & 0o077]
    assert load_settings(upgrade.home).alerts.max_age_days == 36_500


def test_every_table_and_column_remains_with_its_type(upgrade):
    today = {
        (name, column.name, column.type.replace("TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE"))
        for name, table in TABLES.items()
        for column in table.columns
        if table.published
    }
    assert len(upgrade.old_columns) > 100 and upgrade.old_columns - today == set()


def test_nothing_of_format_1_is_left_for_todays_code(upgrade):
    unversioned = "scorer = 'vader' and text is not null and scorer_version is null"
    assert query(upgrade.home, f"from posts where {unversioned}").is_empty()
    assert (
        query(upgrade.home, "from posts where import_id is null and topic = 'app'")["language"]
        .unique()
        .to_list()
        == {1: ["en"], 2: []}[upgrade.format]
    )
    assert query(upgrade.home, "from drift_events where signals is null").is_empty()
    unlisted = "from drift_scores anti join models using (model_version) where model_version > 0"
    assert query(upgrade.home, unlisted).is_empty()


def test_the_same_files_add_nothing_and_erased_posts_stay_erased(upgrade):
    assert len(upgrade.loaded_again) == len(inputs(upgrade.home)) + 1
    assert {name: n.stored for name, n in upgrade.loaded_again.items() if n.stored} == {}
    assert all(counts.repeats for counts in upgrade.loaded_again.values())
    assert upgrade.changed_by_files == {1: [], 2: [IMPORTS]}[upgrade.format]


def test_ordinary_days_after_the_upgrade_raise_no_alarm_and_nothing_is_sent(upgrade):
    later = query(upgrade.home, f"from drift_scores where day >= '{day(60)}' and n_posts > 0")
    assert len(later) == 4 * 7 and later["p_value"].null_count() == 0
    assert "drift" not in later["status"] and upgrade.later_run.new_events == []
    assert upgrade.messages == []


def test_its_registry_gets_the_champion_that_scores(upgrade):
    from ghvae.flows.pipeline import run_stages
    from ghvae.tracking.registry import Registry

    with running(upgrade.home, "build") as run:
        run_stages(run, ["adopt"])
    with Home(upgrade.home).reading() as db:
        registered = champions.champion(champions.rows(db))["registry_version"]
    assert (run.problems, run.notes) == ([], [])
    assert Registry(upgrade.home).champion() == registered


def test_topics_keep_vader_though_the_default_has_changed(tmp_path, monkeypatch):
    monkeypatch.delenv("GHVAE_SCORER")
    monkeypatch.setattr(step, "update", lambda run: None)
    home = Home(unpack(tmp_path, 2))
    with home.reading() as db:
        settings = load_settings(home.path)
        assert settings.scorer == "multilingual"
        plan = plan_rescore(db, home.path, settings, (), None)
    assert {new.name for _, new in plan.changes.values()} - {"vader"} == set()


def test_status_reads_an_old_home_as_it_is(tmp_path, ghvae):
    home = unpack(tmp_path, 1)
    shown = json.loads(ghvae("status", "--json", "--home", home, status=1).stdout)  # it is stale
    assert shown["posts"] == 3_498 and "format 1" in " ".join(shown["notices"])
    assert manifest.load(home).format == 1


@pytest.mark.parametrize(
    ("old", "new"), [('"posts":[', '"pnsts":['), ('"tables"', '"tablez"'), ("posts/", "posts/0")]
)
def test_an_old_manifest_has_no_checksum_and_its_damage_is_still_refused(tmp_path, old, new):
    home = unpack(tmp_path, 2)
    path, files = home / "manifest.json", set(home.glob("parquet/*/*"))
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(HomeError, match=r"is (damaged|missing)"):
        run_steps(home)
    assert set(home.glob("parquet/*/*")) == files
