import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ghvae.tracking.registry import Registry
from tests.pipeline import QUICK_TRAINING, configure, results, run_steps, saved, simulated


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
