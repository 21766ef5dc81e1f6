"""The commands in docs/operations.md, as they stand there."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from ghvae.store.home import Home
from tests.pipeline import QUICK_TRAINING, between, configure, results, run_steps, saved, simulated

PAGE = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
(BACK_UP,) = re.findall(r"^flock [^`]+", PAGE, re.MULTILINE)
(UNPACK,) = re.findall(r"^mkdir restored.*", PAGE, re.MULTILINE)

pytestmark = pytest.mark.skipif(not shutil.which("flock"), reason="flock is not installed")


def test_a_restored_home_goes_on_as_the_original_does(tracked_home, tmp_path):
    home, restored = tracked_home.rename(tmp_path / "ghvae-home"), tmp_path / "restored"
    posts = simulated(days=45, shifts={20: -0.5, 42: -0.5})
    configure(home, QUICK_TRAINING)
    run_steps(home, saved(between(posts, 0, 34), tmp_path / "first.csv"), train=True)

    with Home(home).locked():
        backup = subprocess.Popen(BACK_UP, shell=True, cwd=tmp_path)
        with pytest.raises(subprocess.TimeoutExpired):
            backup.wait(0.5)
    assert backup.wait() == 0

    later = saved(between(posts, 35, 44), tmp_path / "later.csv")
    run_steps(home, later, train=True)
    expected = results(home)
    shutil.rmtree(home)
    subprocess.run(UNPACK, shell=True, cwd=tmp_path, check=True)
    assert run_steps(restored, later, train=True).problems == []
    assert results(restored) == expected
    assert len(expected["drift_scores"]) == 45
    assert not home.exists()
