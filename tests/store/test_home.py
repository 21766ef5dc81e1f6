import json
import resource
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from ghvae.errors import HomeError
from ghvae.store import warehouse
from ghvae.store.home import Home
from ghvae.store.transaction import MAX_SMALL_PARTS
from tests.pipeline import day, results, run_steps, saved, simulated, value

HOLD = """
import duckdb, sys
db = duckdb.connect(sys.argv[1], read_only=True)
print(flush=True)
input()
print(db.sql("select count(*) from posts").fetchall()[0][0])
"""


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_a_transaction_that_fails_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), Home(tmp_path).writing() as db:
        db.upsert("unbuilt", [{"topic": "a", "day": day(0)}])
        raise ZeroDivisionError
    with Home(tmp_path).writing() as db:
        assert db.count("unbuilt") == 0
    assert not list(tmp_path.rglob("*.parquet"))


def test_a_reader_neither_blocks_a_run_nor_sees_half_of_it(tmp_path):
    run_steps(tmp_path, saved(simulated(2), tmp_path / "a.csv"))
    command = [sys.executable, "-c", HOLD, tmp_path / "warehouse.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        reader.stdout.readline()
        run_steps(tmp_path, saved(simulated(3), tmp_path / "b.csv"))
        assert reader.communicate(b"\n")[0].strip() == b"60"
    assert value(tmp_path, "select count(*) from posts") == 90


def test_two_runs_at_once_take_turns(tmp_path):
    home, file = tmp_path / "home", saved(simulated(10), tmp_path / "a.csv")
    runs = []
    threads = [threading.Thread(target=lambda: runs.append(run_steps(home, file))) for _ in "ab"]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert sorted(run.total.stored for run in runs) == [0, 300]
    assert value(home, "select count(*) from drift_scores") == 10


def test_small_files_are_compacted(tmp_path):
    home = Home(tmp_path)
    for at in range(30):
        with home.writing() as db:
            db.upsert("unbuilt", [{"topic": "a", "day": day(at)}])
        if at % 10 == 9:
            warehouse.publish(home)
    with home.reading() as db:
        assert len(db.parts("unbuilt")) <= MAX_SMALL_PARTS
        assert db.value("select count(distinct day) from unbuilt") == 30


def test_a_disk_that_fills_is_named_and_loses_nothing(tmp_path):
    home, file = tmp_path / "home", saved(simulated(10, per_day=3_000), tmp_path / "a.csv")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for size in (20_000, 500_000):  # the posts do not fit, then the warehouse does not
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            with pytest.raises(HomeError, match="is full"):
                run_steps(home, file)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    run_steps(home, file)
    run_steps(tmp_path / "clean", file)
    assert results(home) == results(tmp_path / "clean")


@pytest.mark.parametrize(
    "command",
    [
        ["run"],
        ["demo"],
        ["status"],
        ["sql", "select 1"],
        ["rescore"],
        ["retrain"],
        ["report"],
        ["init"],
        ["forget", "--id", "1"],
    ],
)
def test_a_home_of_a_newer_format_is_refused_untouched(tmp_path, ghvae, command):
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 99, "tables": "anew"}))
    before = files(tmp_path)
    assert "Upgrade ghvae" in ghvae(*command, "--home", tmp_path, status=1).stderr
    assert files(tmp_path) == before


def test_a_home_cannot_be_at_an_address():
    with pytest.raises(HomeError, match="cannot be at a s3:// address"):
        Home(Path("s3://bucket/home").absolute())
