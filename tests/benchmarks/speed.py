"""The pipeline beside its floors. Arguments choose among: run ingest scale day detect start."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from tests.benchmarks.measure import GHVAE, cost, python, seconds, show, write_posts
from tests.pipeline import run_steps

POSTS, TOPICS = 25_000_000, 240

DUCKDB = """
import duckdb, sys
source, copy = sys.argv[1:]
db = duckdb.connect()
db.execute(f"copy (from '{source}') to '{copy}'")
days = "select topic, epoch_us(created_at) // 86400000000, count(*), avg(score)"
db.sql(f"{days} from '{copy}' group by all").fetchall()
"""
POLARS = """
import polars as pl, sys
pl.scan_csv(sys.argv[1], try_parse_dates=sys.argv[3] == "parsed").sink_parquet(sys.argv[2])
"""
INGEST = """
import sys
from ghvae.config import Settings
from ghvae.sources.options import ReadOptions
from ghvae.steps.ingest.files import ingest_paths
from ghvae.steps.run import Run
from ghvae.store.home import Home
ingest_paths(Run(Home(sys.argv[2]), Settings(), "ingest"), [sys.argv[1]], ReadOptions())
"""
NANNYML = """
import os, sys, time
os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"
import nannyml, pandas as pd
posts = pd.read_parquet(sys.argv[1], columns=["created_at", "topic", "score"])
posts["created_at"] = posts["created_at"].dt.tz_localize(None)
started = time.perf_counter()
for _, topic in posts.groupby("topic"):
    early = topic["created_at"] < topic["created_at"].min() + pd.Timedelta(days=28)
    calculator = nannyml.UnivariateDriftCalculator(
        ["score"], timestamp_column_name="created_at", chunk_period="D"
    )
    calculator.fit(topic[early].reset_index(drop=True))
    calculator.calculate(topic[~early].reset_index(drop=True))
print(time.perf_counter() - started)
"""


def big_file(folder):
    path = folder / "big.parquet"
    return path if path.exists() else write_posts(path, POSTS, TOPICS)


def run(folder):
    floor = python(DUCKDB, big_file(folder), folder / "copy.parquet")
    ours = cost(*GHVAE, "run", big_file(folder), "--home", folder / "big")
    show(
        "run, 25M posts / DuckDB's copy and group-by",
        ours.seconds / floor.seconds,
        f"{ours} / {floor}",
    )


def ingest(folder):
    file = folder / "posts.csv"
    pl.scan_parquet(write_posts(folder / "csv.parquet", 5_000_000, TOPICS)).sink_csv(file)
    ours = python(INGEST, file, folder / "csv")
    for times in ("parsed", "left as text"):
        floor = python(POLARS, file, folder / "copy.parquet", times)
        ratio = ours.seconds / floor.seconds
        show(f"ingest, 5M rows of CSV / Polars, times {times}", ratio, f"{ours} / {floor}")


def scale(folder):
    sizes = {
        "usual": (POSTS // 10, TOPICS),
        "posts": (POSTS, TOPICS),
        "topics": (POSTS, TOPICS * 10),
    }
    costs = {
        name: cost(
            *GHVAE, "run", write_posts(folder / "scale.parquet", *size), "--home", folder / name
        )
        for name, size in sizes.items()
    }
    usual = costs.pop("usual")
    for name, more in costs.items():
        show(f"ten times the {name}: time", more.seconds / usual.seconds, f"{more} / {usual}")
        show(f"ten times the {name}: memory", more.bytes / usual.bytes, "the same runs")


def day(folder):
    """The command, and its steps alone, whose growth the command's fixed cost hides."""
    posts = pl.read_parquet(write_posts(folder / "days.parquet", 14_000_000, 100, days=1_407))
    date, file = pl.col("created_at").dt.date(), folder / "some days.parquet"
    days = posts.select(date.unique().sort()).to_series()
    homes = {length: folder / f"days{length}" for length in (140, 1_400)}

    def command(home, file):
        cost(*GHVAE, "run", file, "--home", home)

    def one_more(day, way):
        posts.filter(date == day).write_parquet(file)
        return [seconds(way, home, file) for home in homes.values()]

    for length, home in homes.items():
        posts.filter(date.is_in(days[-7 - length : -7].implode())).write_parquet(file)
        run_steps(home, file)
    one_more(days[-7], command)  # it creates the databases, and trains
    for way, own_days in ((command, days[-6:-3]), (run_steps, days[-3:])):
        short, long = np.median([one_more(day, way) for day in own_days], axis=0)
        what = f"one more day, after 1,400 days / after 140: {way.__name__}"
        show(what, long / short, f"{long:.2f} s / {short:.2f} s")


def detect(folder):
    import ghvae

    posts = pl.read_parquet(big_file(folder))
    run_steps(folder / "trained", write_posts(folder / "few.parquet", 200_000, 24, 56), train=True)
    model = max((folder / "trained" / "models").iterdir())
    ours = seconds(ghvae.detect, posts, model)
    peer = Path(__file__).parents[2] / ".venv-nannyml" / "bin" / "python"
    if not peer.exists():
        print(f"detect took {ours:.1f} s; `make .venv-nannyml` installs its peer")
        return
    theirs = float(subprocess.check_output([peer, "-W", "ignore", "-c", NANNYML, big_file(folder)]))
    show(
        "NannyML / detect, 25M posts (higher is better)",
        theirs / ours,
        f"{theirs:.1f} s / {ours:.1f} s",
    )


def start(folder):
    home = folder / "small"
    run_steps(home, write_posts(folder / "small.parquet", 200_000, 24))
    (home / "ghvae.toml").write_text("stale_after_days = 100_000")
    commands = {
        "import duckdb": (sys.executable, "-c", "import duckdb"),
        "--help": (*GHVAE, "--help"),
        "sql": (*GHVAE, "sql", "--home", home, "select count(*) from drift_scores"),
        "status": (*GHVAE, "status", "--home", home),
    }
    taken = {
        name: min(cost(*command).seconds for _ in range(7)) for name, command in commands.items()
    }
    floor = taken.pop("import duckdb")
    for name, time in taken.items():
        show(f"ghvae {name} / import duckdb", time / floor, f"{time:.2f} s / {floor:.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (run, ingest, scale, day, detect, start)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))
