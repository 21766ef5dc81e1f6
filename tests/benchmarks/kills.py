"""Kill `ghvae run` at random moments. Every home must end as one clean run's does.

Arguments: the number of kills (50) and a seed (0).
"""

import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from tests.benchmarks.measure import GHVAE, prefect_server
from tests.pipeline import QUICK_TRAINING, configure, query, results, saved, simulated

KILLS_A_HOME = 5


class Reader(threading.Thread):
    """An analyst who queries the warehouse throughout. Posts and segments must agree."""

    def __init__(self):
        super().__init__(daemon=True)
        self.home, self.reads, self.faults = None, 0, []

    def run(self):
        counts = "select (select count(text) from posts), (select sum(n_posts) from segments)"
        while not time.sleep(0.5):
            if (home := self.home) and (home / "warehouse.duckdb").exists():
                try:
                    posts, counted = query(home, counts).row(0)
                    assert posts == counted, (posts, counted)
                except Exception as error:
                    self.faults.append(error)
                self.reads += 1


def run(home, file, limit=None, embedded=False):
    """Return the seconds that it took, or None if it was killed."""
    configure(home, QUICK_TRAINING)
    variables = {
        k: v
        for k, v in os.environ.items()
        if not (embedded and k.startswith(("PREFECT_API", "PREFECT_HOME")))
    }
    started = time.monotonic()
    try:
        command = [*GHVAE, "run", file, "--home", home]
        done = subprocess.run(command, env=variables, timeout=limit, capture_output=True, text=True)
    except subprocess.TimeoutExpired:
        return None
    assert done.returncode == 0, done.stderr
    return time.monotonic() - started


def main(folder, wanted=50, seed=0):
    chance, reader = random.Random(seed), Reader()
    posts = simulated(60, "abc", shifts={40: -0.7}, text=True)
    file = saved(posts, folder / "posts.csv")
    duration = run(folder / "clean", file)
    clean = results(folder / "clean")
    reader.start()
    kills = homes = 0
    while kills < wanted:
        home = reader.home = folder / f"home{homes}"
        embedded = homes % 5 == 0  # a slower start, with Prefect's own database to damage
        for _ in range(min(KILLS_A_HOME, wanted - kills)):
            limit = chance.uniform(0.2, 1 + embedded / 2) * duration
            if run(home, file, limit, embedded):
                duration = min(duration, limit)  # it ended first, so aim earlier
                break
            kills += 1
        else:
            run(home, file, embedded=embedded)
        assert results(home) == clean, f"{home} differs from a clean run"
        assert not reader.faults, reader.faults
        homes += 1
        print(
            f"{kills} kills, {homes} homes equal to a clean run, {reader.reads} reads", flush=True
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, prefect_server(Path(folder)):
        main(Path(folder), *map(int, sys.argv[1:]))
