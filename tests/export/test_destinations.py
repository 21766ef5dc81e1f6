"""The copies, on real servers, against the warehouse."""

import io
import json
import os
import uuid
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from unittest import mock

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest

from ghvae.config import load_settings, settings_from
from ghvae.errors import SettingsError
from ghvae.export import changes
from ghvae.export.settings import RESULTS
from ghvae.export.step import publish_copies
from ghvae.run import Run
from ghvae.status.current import faults
from ghvae.store import warehouse
from ghvae.store.catalog import TABLES
from ghvae.store.home import Home
from ghvae.store.session import literal
from tests import services
from tests.loopback import Webhook
from tests.pipeline import between, configure, run_steps, saved, simulated

PUBLISHED = [name for name, table in TABLES.items() if table.published]
POSTS = simulated(20, shifts={18: -0.8, 19: -0.8})
AWKWARD = ["", "NULL", 'a "b", \\ {c}\r\n\\.\n', "电池 😡", None]


class InPostgreSQL:
    def __init__(self, server):
        self.server, self.schema = server, f"Copy {uuid.uuid4().hex}"
        self.setting = f'[[publish]]\nurl = "{server.url}"\nschema = "{self.schema}"\n'

    def sql(self, sql):
        with self.server.connect() as connection, connection, connection.cursor() as cursor:
            cursor.execute(f'set search_path = "{self.schema}"; {sql}')
            return cursor.fetchall() if cursor.description else None

    def rows(self, tables):
        with self.server.connect() as connection, connection.cursor() as cursor:
            return {
                table: cursor.execute(f'table "{self.schema}".{table}') or cursor.fetchall()
                for table in tables
            }

    def comment(self, table, position):
        return self.sql(f"select col_description('{table}'::regclass, {position + 1})")[0][0]

    def writes(self, table):
        """What tells a row that was written again from one that was left alone."""
        return set(self.sql(f"select xmin::text, ctid::text from {table}"))


class OnS3:
    def __init__(self, server):
        self.server, self.prefix, self.client = server, uuid.uuid4().hex, server.client()
        self.setting = f'[[publish]]\nurl = "s3://results/{self.prefix}"\n'
        os.environ.update(server.environment)

    def get(self, key):
        return self.client.get_object(Bucket="results", Key=key)["Body"].read()

    def files(self, table):
        manifest = json.loads(self.get(f"{self.prefix}/manifest.json"))
        urls = manifest["tables"].get(table, {"files": []})["files"]
        keys = [url.removeprefix("s3://results/") for url in urls]
        assert set(keys) == {key for key, _ in self.writes(table)}
        return [pq.read_table(io.BytesIO(self.get(key))) for key in keys]

    def rows(self, tables):
        return {
            table: [
                tuple(row.values())
                for file in self.files(table)
                for row in file.to_pylist(maps_as_pydicts="strict")
            ]
            for table in tables
        }

    def comment(self, table, position):
        return self.files(table)[0].schema[position].metadata[b"comment"].decode()

    def writes(self, table):
        listed = self.client.list_objects_v2(Bucket="results", Prefix=f"{self.prefix}/{table}/")
        return {(item["Key"], item["LastModified"]) for item in listed.get("Contents", ())}


@pytest.fixture(scope="module")
def postgresql():
    with services.postgresql() as server:
        yield server


@pytest.fixture(scope="module")
def s3():
    with services.s3() as server:
        server.client().create_bucket(Bucket="results")
        yield server


@pytest.fixture(
    params=[pytest.param(kind, marks=pytest.mark.slow) for kind in ("postgresql", "s3")]
)
def copy(request):
    kind = {"postgresql": InPostgreSQL, "s3": OnS3}[request.param]
    return kind(request.getfixturevalue(request.param))


@pytest.fixture
def hook():
    with Webhook() as server:
        yield server


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


def put(home, table, *rows):
    with Home(home).writing() as db:
        db.upsert(table, rows)


def copied(home):
    """Publish the tables as they are, and return what `status` would say of the copies."""
    warehouse.publish(Home(home))
    publish_copies(Run(Home(home), load_settings(home), "daily"))
    with Home(home).reading() as db:
        return " ".join(faults(db))


def assert_same(copy, home, tables):
    def ordered(rows):
        def plain(value):
            if isinstance(value, datetime):
                return value.astimezone(UTC)
            return sorted(value.items()) if isinstance(value, dict) else value

        return sorted(repr([plain(value) for value in row]) for row in rows)

    held = copy.rows(tables)
    with duckdb.connect() as db:
        db.execute(f"attach {literal(home / 'warehouse.duckdb')} as home (read_only); use home")
        for table in tables:
            assert ordered(held[table]) == ordered(db.sql(f"from {table}").fetchall()), table


@pytest.mark.slow
def test_copies_follow_a_run_an_outage_and_an_erasure(postgresql, s3, tmp_path, ghvae, caplog):
    home, copies = tmp_path / "home", (InPostgreSQL(postgresql), OnS3(s3))
    tables = dict(zip(copies, (PUBLISHED, ["posts", "drift_scores", "drift_events"]), strict=True))
    configure(home, "".join(f"{copy.setting}tables = {tables[copy]}\n" for copy in copies))
    run_steps(home, saved(between(POSTS, 0, 18), tmp_path / "first.parquet"))
    for copy in copies:
        assert_same(copy, home, tables[copy])
        assert copy.comment("drift_scores", 3) == TABLES["drift_scores"].columns[3].meaning
    first_posts = {copy: copy.writes("posts") for copy in copies}

    with stopped(postgresql), stopped(s3), mock.patch("time.sleep"):  # boto3 pauses between tries
        run = run_steps(home, saved(between(POSTS, 19, 19), tmp_path / "second.parquet"))
    assert run.days_scored and not run.problems
    status = ghvae("status", "--home", home, status=1).output
    assert status.count("has been behind since") == 2
    assert "s3cret" not in f"{status} {caplog.text} {(home / 'manifest.json').read_text()}"
    assert copied(home) == ""
    for copy in copies:
        assert first_posts[copy] < copy.writes("posts")
        assert copy.rows(["drift_events"])["drift_events"]
        assert "'a7'" in str(copy.rows(["posts"]))

    with mock.patch("ghvae.flows.runs.write_report"):
        ghvae("forget", "--home", home, "--id", "a7")
    for copy in copies:
        assert_same(copy, home, tables[copy])
        assert "'a7'" not in str(copy.rows(tables[copy]))


def test_a_copy_has_results_alone_unless_posts_are_asked_for(copy, tmp_path):
    quoting = {
        "posts": {"topic": "a", "id": "1", "created_at": datetime.now(UTC), "day": date.today()},
        "rejected_rows": {"source": "a.csv", "digest": "d", "raw": "private"},
        "drift_evidence": {"event_id": "e", "kind": "post", "rank": 1, "example": "private"},
    }
    for table, row in {**quoting, "drift_events": {"event_id": "e"}}.items():
        put(tmp_path, table, row)
    configure(tmp_path, f"{copy.setting}tables = {[*quoting]}")
    assert copied(tmp_path) == "" and all(copy.rows(quoting).values())
    configure(tmp_path, copy.setting)
    assert copied(tmp_path) == "" and not any(copy.rows(quoting).values())
    assert_same(copy, tmp_path, ["drift_events"])


@pytest.mark.slow
def test_a_bucket_with_versioning_keeps_no_replaced_object(s3, tmp_path):
    client = OnS3(s3).client
    client.create_bucket(Bucket="versioned")
    client.put_bucket_versioning(Bucket="versioned", VersioningConfiguration={"Status": "Enabled"})
    configure(tmp_path, "[[publish]]\nurl = 's3://versioned/a'\ntables = ['topics']")
    for scorer in ("one", "two"):
        put(tmp_path, "topics", {"topic": "a", "scorer": scorer})
        assert copied(tmp_path) == ""
    assert len(client.list_object_versions(Bucket="versioned", Prefix="a/topics/")["Versions"]) == 1


def test_the_default_tables_exist():
    assert set(RESULTS) <= set(PUBLISHED)


def test_any_text_arrives_as_it_is_and_can_be_changed(copy, tmp_path, monkeypatch):
    monkeypatch.setattr(changes, "ROWS_AT_ONCE", 2)
    tables = ["posts", "drift_events"]
    configure(tmp_path, f"{copy.setting}tables = {tables}")
    start = datetime(2024, 3, 1, 22, 0, 0, 123_456, UTC)
    for number in (0.1, 1e-300):
        posts = [
            {"id": str(n), "topic": "a", "created_at": start + timedelta(hours=n), "text": text}
            | {"day": start.date(), "sentiment": number}
            for n, text in enumerate(AWKWARD)
        ]
        with Home(tmp_path).writing() as db:
            db.delete("posts", "true")
            rows = """select *, map {'"': text} as attributes from new"""
            db.append("posts", rows, new=pl.DataFrame(posts))
        events = [{"event_id": '"', "signals": AWKWARD}, {"event_id": "", "signals": []}]
        put(tmp_path, "drift_events", *(e | {"size": number} for e in [*events, {"event_id": "n"}]))
        assert copied(tmp_path) == ""
        assert_same(copy, tmp_path, tables)


def test_another_homes_copy_is_left_alone(copy, tmp_path):
    for name in ("one", "two"):
        configure(tmp_path / name, f'{copy.setting}tables = ["topics"]')
        put(tmp_path / name, "topics", {"topic": name})
    assert copied(tmp_path / "one") == ""
    assert "Give each home its own" in copied(tmp_path / "two")
    assert_same(copy, tmp_path / "one", ["topics"])


@pytest.mark.slow
def test_postgresql_takes_all_of_a_publication_or_none_and_only_its_changes(postgresql, tmp_path):
    copy, tables = InPostgreSQL(postgresql), ["drift_events", "topics"]
    configure(tmp_path, f"{copy.setting}tables = {tables}")
    put(tmp_path, "drift_events", *({"event_id": str(n)} for n in range(1_000)))
    put(tmp_path, "topics", {"topic": "a\0"})
    copied(tmp_path)
    assert copy.sql("select topic from topics") == [("a\ufffd",)]
    before = copy.writes("drift_events")

    copy.sql("alter table topics add check (topic != 'private')")
    put(tmp_path, "drift_events", {"event_id": "7", "summary": "Longer now."})
    put(tmp_path, "topics", {"topic": "private"})
    fault = copied(tmp_path)
    assert "check constraint" in fault and "private" not in fault
    assert copy.writes("drift_events") == before

    copy.sql("drop table topics")
    from ghvae.export import postgresql as writer

    with mock.patch.object(writer, "_send", wraps=writer._send) as send:
        assert copied(tmp_path) == ""
    assert len(send.call_args_list[0].args[3].buckets) == 1
    assert len(copy.writes("drift_events") - before) == 1
    assert len(copy.sql("table topics")) == 2


@pytest.mark.slow
def test_postgresql_may_replicate_the_tables_and_the_role_needs_no_temp(postgresql, tmp_path):
    copy, tables = InPostgreSQL(postgresql), ["drift_hours", "rejected_rows"]
    copy.sql(f"""
        create role writer login password '{services.PASSWORD}';
        revoke temp on database postgres from public;
        create schema "{copy.schema}" authorization writer;
        create publication everything for all tables
    """)
    configure(tmp_path, f"{copy.setting.replace('//ghvae:', '//writer:')}tables = {tables}")
    hour = {"topic": "a", "hour": datetime(2024, 1, 2, tzinfo=UTC)}
    for number in (2, 1):  # the row moves to another day, as under a new time zone
        put(tmp_path, "drift_hours", hour | {"day": date(2024, 1, number)})
        put(tmp_path, "rejected_rows", {"source": "a", "digest": "d", "raw": str(number)})
        with mock.patch.object(changes, "ROWS_AT_ONCE", 0):
            assert copied(tmp_path) == ""
        assert_same(copy, tmp_path, tables)
        # As the last release made it.
        copy.sql("alter table ghvae_publication drop constraint ghvae_publication_pkey")
    keys = "select 1 from pg_index where indrelid = 'drift_hours'::regclass and indisprimary"
    assert len(copy.sql(f"drop publication everything; {keys}")) == 1


@pytest.mark.slow
def test_a_users_own_table_is_never_written(postgresql, tmp_path):
    copy = InPostgreSQL(postgresql)
    copy.sql(f'create schema "{copy.schema}"; create table posts as select 1 as mine')
    configure(tmp_path, f"{copy.setting}tables = ['posts']")
    assert "a table posts that ghvae did not make" in copied(tmp_path)
    assert copy.sql("table posts") == [(1,)]


def test_a_copy_that_stays_behind_alerts_after_a_day_and_its_fault_goes_with_it(tmp_path, hook):
    url = "postgresql://ghvae@127.0.0.1/db?password=s3cret&nonsense"  # refused before any call
    configure(tmp_path, f'alerts.urls = ["{hook.apprise_url}"]\n[[publish]]\nurl = "{url}"')
    run = Run(Home(tmp_path), load_settings(tmp_path), "daily")
    for queued in (0, 1):
        publish_copies(run)
        run.started_at += timedelta(days=1)
        with run.home.reading() as db:
            assert db.count("alerts") == queued
        state = (tmp_path / "manifest.json").read_text()
        assert "postgresql://127.0.0.1/db" in state and "s3cret" not in state
    configure(tmp_path, "")
    assert copied(tmp_path) == ""


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"url": "mysql://ghvae:s3cret@db/analytics"}, "is postgresql://"),
        ({"url": "postgresql://db/analytics?password=a@s3cret"}, "is postgresql://"),
        ({"url": "postgresql://db:5432/analytics?password=a@s3cret"}, "as %40"),
        ({"url": "s3://key:s3cret@bucket/prefix"}, "AWS_SECRET_ACCESS_KEY"),
        ({"url": "s3://bucket", "tables": ["scores"]}, "takes .*drift_scores"),
    ],
)
def test_a_wrong_entry_is_refused_without_its_secret(entry, cause):
    with pytest.raises(SettingsError, match=cause) as refusal:
        settings_from({"publish": [entry]})
    assert "s3cret" not in str(refusal.value)
