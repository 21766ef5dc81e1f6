import time
from datetime import date, timedelta
from types import SimpleNamespace

import duckdb
import polars as pl
import pytest

from ghvae.store import manifest, warehouse
from ghvae.store.home import Home
from ghvae.store.session import literal
from ghvae.store.warehouse_file import Written
from tests.pipeline import query

FIRST = date(2024, 1, 1)


def score(home, days, p_value):
    rows = [{"topic": "a", "day": FIRST + timedelta(day), "p_value": p_value} for day in days]
    with home.writing() as db:
        db.upsert("drift_scores", rows)
    warehouse.publish(home)


@pytest.fixture
def home(tmp_path):
    score(home := Home(tmp_path), range(5), 0.5)
    return home


def test_a_patched_warehouse_and_its_exports_equal_the_tables(home):
    for days, p_value in (([5], 0.1), ([6, 7], 0.2), ([7], 0.3), ([1], 0.4)):
        score(home, days, p_value)
        with home.reading() as db:
            stored = db.frame("from drift_scores order by day")
        assert query(home.path, "from drift_scores order by day").rows() == stored.rows()
        assert pl.read_parquet(home.path / "export/drift_scores.parquet").rows() == stored.rows()
    assert manifest.load(home.path).record(Written).warehouse_patches == 4
    comment = "select comment from duckdb_tables() where table_name = 'drift_scores'"
    assert query(home.path, comment).item()


def test_only_what_changed_or_is_gone_is_written_again(home):
    scores, events = (home.path / f"export/drift_{name}.parquet" for name in ("scores", "events"))
    before = [path.stat().st_ino for path in (home.warehouse, scores)]
    events.unlink()
    warehouse.publish(home)
    assert [path.stat().st_ino for path in (home.warehouse, scores)] == before and events.exists()


def test_an_open_connection_lasts_a_day_however_often_the_home_is_published(tmp_path, monkeypatch):
    home, start = Home(tmp_path), time.time()

    def poll(hour):
        monkeypatch.setattr(warehouse, "time", SimpleNamespace(time=lambda: start + 3600 * hour))
        with home.writing() as db:
            db.upsert("posts", [{"topic": "a", "id": "1", "day": FIRST, "text": f"at {hour}"}])
        warehouse.publish(home)

    poll(0)
    with duckdb.connect() as analyst:
        analyst.execute(f"attach {literal(home.warehouse)} as home (read_only)")
        for hour in (0.25, *[23.75] * 25):
            poll(hour)
        assert analyst.sql("select text from home.posts").fetchall() == [("at 0",)]
    poll(48)
    assert len(list(tmp_path.glob("parquet/posts/*"))) == 2  # today's, and the one it replaced


def test_an_erasure_also_takes_the_files_that_are_replaced_after_it(home):
    with home.writing() as db:
        db.expire_retired()
    score(home, range(5), 0.1)
    assert len(list(home.path.glob("parquet/drift_scores/*"))) == 1
