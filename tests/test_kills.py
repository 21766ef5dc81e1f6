"""Kills at the points where a run commits. tests/benchmarks/kills.py sends real ones, at random."""

import os
import shutil
import traceback
from contextlib import suppress
from pathlib import Path
from unittest import mock

import polars as pl
import pytest

from tests.pipeline import QUICK_TRAINING, configure, results, run_steps, saved, simulated, value


class Killed(BaseException):
    pass


class Killer:
    """Stops a run at the first commit point not yet met, and undoes what it then cleans up."""

    def __init__(self, home, monkeypatch):
        from mlflow import MlflowClient

        self.home, self.met, self._at_death = home, [], home.with_name("at death")
        self._monkeypatch = monkeypatch
        # A kill after a file is in place leaves no more than one before the next file.
        self._watch(os, "replace", after=False)
        self._watch(MlflowClient, "create_model_version", after=True)
        self._watch(MlflowClient, "set_registered_model_alias", after=True)

    def survives(self, work):
        with suppress(Killed):
            work()
            return True
        for path in self.home.rglob("*"):
            if path.is_file() and path.name != "mlflow.db":  # which this process keeps open
                path.unlink()
        shutil.copytree(self._at_death, self.home, dirs_exist_ok=True)
        shutil.rmtree(self._at_death)
        return False

    def _watch(self, owner, name, after):
        original = getattr(owner, name)

        def call(*arguments, **options):
            self._die_once(f"before {name}{Path(arguments[1]).suffix if owner is os else ''}")
            result = original(*arguments, **options)
            if after:
                self._die_once(f"after {name}")
            return result

        self._monkeypatch.setattr(owner, name, call)

    def _die_once(self, moment):
        stack = [frame.name for frame in traceback.extract_stack() if "/ghvae/" in frame.filename]
        point = f"{moment} in {' '.join(stack)}"
        # These files count only once the manifest, or the registry, lists them.
        unlisted = "adopt" in stack or "_log_model" in stack
        if not (unlisted or point in self.met or self._at_death.exists()):
            self.met.append(point)
            shutil.copytree(self.home, self._at_death)
            raise Killed


@pytest.mark.slow
def test_a_kill_at_each_commit_point_ends_as_one_clean_run(tracked_home, tmp_path, monkeypatch):
    from ghvae.tracking.registry import Registry

    home = tracked_home
    configure(home, f'[[sources]]\npath = "inbox"\n{QUICK_TRAINING}')
    posts = simulated(30, "abc", shifts={25: -0.7})
    os.utime(saved(posts, home / "inbox" / "posts.csv"), (0, 0))
    clean = shutil.copytree(home, tmp_path / "clean")
    run_steps(clean, train=True)

    killer = Killer(home, monkeypatch)
    while not killer.survives(lambda: run_steps(home, train=True)):
        if (home / "warehouse.duckdb").exists():
            assert value(home, "select count(sentiment) from posts") == len(posts)
    steps = ("poll_source", "build_tables", "train", "follow_alias", "score_days", "finish")
    assert set(steps) | {"replace_warehouse"} <= set(" ".join(killer.met).split())
    assert results(home) == results(clean)
    assert Registry(home).champion() == Registry(clean).champion()


@pytest.fixture(scope="module")
def two_imports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two imports")
    run_steps(folder / "home", *(saved(simulated(1, t), folder / f"{t}.csv") for t in "ab"))
    return folder / "home"


@pytest.mark.parametrize("command", ["undo 2", "topics drop b", "forget --id b0"])
def test_a_commit_that_was_never_published_is_named_and_finished(
    two_imports, tmp_path, ghvae, command
):
    home = shutil.copytree(two_imports, tmp_path / "home")
    arguments = (*command.split(), "--home", home)

    def stored():
        files = home.glob("parquet/posts/*")
        return any("b0" in pl.read_parquet(file, columns=["id"])["id"] for file in files)

    def status():
        return ghvae("status", "--home", home, status=1).stdout  # its posts are old

    with mock.patch("ghvae.store.warehouse.publish", side_effect=Killed), pytest.raises(Killed):
        ghvae(*arguments)
    assert stored() and f"`{arguments[0]}" in status()
    with mock.patch("ghvae.flows.runs.write_report"):
        ghvae(*arguments)
    assert not stored() and "interrupted" not in status()
    assert value(home, "select count(*) from posts where id = 'b0'") == 0
