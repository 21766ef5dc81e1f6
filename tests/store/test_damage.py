"""A flipped bit in any file of a home is named or harmless, and costs no other file."""

import os
import random
from contextlib import contextmanager

import pytest

from ghvae.errors import HomeError
from ghvae.flows.pipeline import run_stages
from ghvae.flows.runs import running
from ghvae.store import manifest, warehouse
from ghvae.store.checksums import Files, checksum
from ghvae.store.home import Home
from tests.pipeline import results, run_steps, saved, simulated


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage")
    run_steps(home := folder / "home", saved(simulated(20, shifts={19: -0.8}), folder / "a.csv"))
    (scorer := home / "scorers" / "own.safetensors").parent.mkdir()
    scorer.write_bytes(bytes(100))
    with Home(home).writing() as db:
        db.save(Files({"scorers/own.safetensors": checksum(scorer)}))
    return home


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def write(path, content):
    path.chmod(0o600)
    path.write_bytes(content)


def flip(path, at=None):
    content, draw = bytearray(path.read_bytes()), random.Random(path.suffix)
    content[draw.randrange(len(content)) if at is None else at] ^= 1 << (at or 0) % 8
    write(path, content)


@contextmanager
def restored(path):
    content = path.read_bytes()
    try:
        yield
    finally:
        path.write_bytes(content)


def listed_files(home):
    listed = manifest.load(home)
    tables = [home / "parquet" / parts[0].name for parts in listed.tables.values() if parts]
    return [*tables, home / "models/1.safetensors", home / "scorers/own.safetensors"]


def test_a_flip_anywhere_in_the_manifest_is_refused(home, tmp_path):
    content = (home / "manifest.json").read_bytes()
    size = len(content)
    for at in (*range(30), *range(30, size, 53), *range(size - 30, size)):  # its ends, in full
        (path := tmp_path / "manifest.json").write_bytes(content)
        flip(path, at)
        with pytest.raises(HomeError, match=r"manifest\.json"):
            manifest.load(tmp_path)


@pytest.mark.parametrize("damage", [flip, lambda path: os.truncate(path, 9), os.unlink])
def test_a_damaged_file_is_named_and_stops_every_write(home, ghvae, damage):
    files = [home / "manifest.json", *listed_files(home)]
    assert len(files) > 12
    for path in files:
        with restored(path):
            damage(path)
            before = contents(home)
            assert str(path) in ghvae("status", "--home", home, status=1).stderr
            assert str(path) in ghvae("sql", "--home", home, "from posts", status=1).stderr
            with pytest.raises(HomeError, match=path.name):
                run_steps(home)
            assert contents(home) == before


def test_a_file_that_is_damaged_during_a_run_is_not_published(home):
    path, before = listed_files(home)[-1], (home / "warehouse.duckdb").read_bytes()
    with restored(path), Home(home).locked():
        flip(path)
        with pytest.raises(HomeError, match=path.name):
            warehouse.publish(Home(home))
    assert (home / "warehouse.duckdb").read_bytes() == before


@pytest.mark.parametrize("name", ["warehouse.duckdb", "export/drift_scores.parquet"])
def test_a_damaged_publication_is_named_and_written_again(home, ghvae, name):
    tables, export = results(home), (home / "export/drift_scores.parquet").read_bytes()
    flip(home / name)
    assert f"{name} is damaged" in ghvae("status", "--verify", "--home", home, status=1).stdout
    warehouse.publish(Home(home))
    assert Home(home).verify(published=True) == []
    assert (tables, export) == (results(home), (home / "export/drift_scores.parquet").read_bytes())


def test_a_damaged_mlflow_database_is_named_and_costs_nothing(home):
    (database := home / "mlflow.db").write_bytes(b"RQLite format 3\0".ljust(4096, b"\0"))
    with running(home, "build") as run:
        run_stages(run, ["adopt"])
    database.unlink()
    assert "mlflow.db is damaged" in run.tracking_error
    assert Home(home).verify() == []
