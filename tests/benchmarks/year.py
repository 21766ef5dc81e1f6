"""A simulated year of daily runs with weekly training: the number of files, and a day's time."""

import shutil
import statistics
import tempfile
from pathlib import Path

from tests.benchmarks.measure import seconds, show
from tests.pipeline import QUICK_TRAINING, between, configure, run_steps, saved, simulated

DAYS, EARLY, REPEATS = 365, 60, 7


def count_files(home):
    """Without the models, of which each training adds one that is kept for review."""
    tables = (path for folder in ("parquet", "export") for path in (home / folder).rglob("*"))
    return sum(path.is_file() for path in (*tables, *home.iterdir()))


def main(folder):
    home = folder / "home"
    configure(home, QUICK_TRAINING)
    posts = simulated(
        DAYS, [f"topic {at}" for at in range(10)], 100, dict.fromkeys(range(40, DAYS, 45), -0.4)
    )
    files = {}
    for day in range(1, DAYS + 1):
        file = saved(between(posts, day - 1, day - 1), folder / f"{day}.parquet")
        if day in (EARLY, DAYS):
            shutil.copytree(home, folder / f"eve of {day}")
        run_steps(home, file, train=day % 7 == 0, report=True)
        files[day] = count_files(home)
    for first, last in ((1, 90), (91, 180), (181, 270), (271, DAYS)):
        print(
            f"most files on days {first} to {last}: {max(files[d] for d in range(first, last + 1))}"
        )

    # The two days are replayed in turn, so that both meet the same load on the machine.
    times = {EARLY: [], DAYS: []}
    for _ in range(REPEATS):
        for day, taken in times.items():
            shutil.rmtree(home)
            shutil.copytree(folder / f"eve of {day}", home)
            taken.append(seconds(run_steps, home, folder / f"{day}.parquet"))
    early, late = map(statistics.median, times.values())
    show(f"day {DAYS} / day {EARLY}", late / early, f"{late:.2f} s / {early:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
