import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from ghvae.ingest.backup import back_up
from ghvae.store.home import Home
from tests.pipeline import QUICK_TRAINING, between, configure, results, run_steps, saved, simulated


def test_a_restored_home_goes_on_as_the_original_does(tracked_home, tmp_path, ghvae):
    home, backup, restored = tracked_home, tmp_path / "backup.tar.gz", tmp_path / "restored"
    posts = simulated(days=45, shifts={20: -0.5, 42: -0.5})
    configure(home, QUICK_TRAINING)
    run_steps(home, saved(between(posts, 0, 34), tmp_path / "first.csv"), train=True)

    with ThreadPoolExecutor(1) as other, Home(home).locked():
        waiting = other.submit(back_up, Home(home), backup)
        with pytest.raises(TimeoutError):
            waiting.result(0.5)
    waiting.result()
    assert backup.stat().st_mode & 0o077 == 0

    later = saved(between(posts, 35, 44), tmp_path / "later.csv")
    run_steps(home, later, train=True)
    expected = results(home)
    shutil.rmtree(home)
    ghvae("restore", backup, "--home", restored)
    assert run_steps(restored, later, train=True).problems == []
    assert results(restored) == expected
    assert len(expected["drift_scores"]) == 45
    assert not home.exists()
