import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import polars as pl
import pytest

from ghvae.tracking.registry import Registry
from tests.pipeline import QUICK_TRAINING, configure, results, run_steps, saved, simulated, value


@pytest.mark.slow
def test_a_kill_at_each_commit_point_ends_as_one_clean_run(tracked_home, tmp_path):
    configure(tracked_home, f'[[sources]]\npath = "inbox"\n{QUICK_TRAINING}')
    posts = simulated(30, "abc", shifts={25: -0.7})
    os.utime(saved(posts, tracked_home / "inbox" / "posts.csv"), (0, 0))
    clean = shutil.copytree(tracked_home, tmp_path / "clean")
    run_steps(clean, train=True)

    command = [sys.executable, "-m", "tests.killing", tracked_home, tmp_path / "met"]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True)
    points = (tmp_path / "met").read_text()
    for step in (
        "ingest_files",
        "build_tables",
        "train",
        "follow_alias",
        "score_days",
        "replace_warehouse",
    ):
        assert step in points
    assert results(tracked_home) == results(clean)
    assert Registry(tracked_home).champion() == Registry(clean).champion()


@pytest.mark.parametrize(
    "command", [["undo", "2"], ["topics", "drop", "b"], ["forget", "--id", "b0"]]
)
def test_a_commit_that_was_never_published_is_named_and_finished(tmp_path, ghvae, command):
    for topic in "ab":
        run_steps(home := tmp_path / "home", saved(simulated(1, topic), tmp_path / f"{topic}.csv"))
    published = "select count(*) from posts where id = 'b0'"

    def problems():
        return ghvae("status", "--home", home, status=1).stdout  # its posts are old

    with mock.patch("ghvae.store.warehouse.publish", side_effect=KeyboardInterrupt):
        ghvae(*command, "--home", home, status=1)
    assert value(home, published) == 1 and f"`{command[0]}" in problems()
    with mock.patch("ghvae.flows.runs.write_report"):
        ghvae(*command, "--home", home)
    assert value(home, published) == 0 and "interrupted" not in problems()
    assert "b0" not in pl.read_parquet([*home.glob("parquet/posts/*")])["id"]
