from datetime import date, timedelta

import polars as pl
import pytest

from ghvae.store import manifest, warehouse
from ghvae.store.home import Home
from ghvae.store.warehouse_file import stamp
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
    assert manifest.load(home.path).state["warehouse"]["patches"] == 4
    comment = "select comment from duckdb_tables() where table_name = 'drift_scores'"
    assert query(home.path, comment).item()


def test_only_what_changed_or_is_gone_is_written_again(home):
    scores, events = (home.path / f"export/drift_{name}.parquet" for name in ("scores", "events"))
    before = stamp(home.warehouse), stamp(scores)
    events.unlink()
    warehouse.publish(home)
    assert (stamp(home.warehouse), stamp(scores)) == before and events.exists()
