"""The pipeline beside its floors, as the rows of the table in docs/benchmarks.md."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import psutil

from ghvae.flows.pipeline import run_stages
from ghvae.flows.runs import publish, running
from tests.benchmarks.measure import GHVAE, cost, memory, python, seconds
from tests.benchmarks.workloads import REPEATS, Workloads
from tests.connectors.listings import AppStore
from tests.loopback import Webhook
from tests.pipeline import configure, run_steps, saved, simulated
from tests.serving import SCHEDULE, alive, api_of, ask, ended_run, free_ports, start_flow, wait_for
from tests.serving import command as serve_command
from tests.themes import reviews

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
from ghvae.readers.options import ReadOptions
from ghvae.ingest.files import ingest_paths
from ghvae.run import Run
from ghvae.store.home import Home
ingest_paths(Run(Home(sys.argv[2]), Settings(), "ingest"), [sys.argv[1]], ReadOptions())
"""
# These two print their own time, which leaves out their imports and the reading of the file.
DETECT = """
import sys, time
import polars as pl
from ghvae import detect
posts = pl.read_parquet(sys.argv[1])
started = time.perf_counter()
detect(posts)
print(time.perf_counter() - started)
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


def all_steps(home, file):
    run_steps(home, file, report=True)


def row(work, against, ours, theirs, more=""):
    ratio = ours / theirs
    shown = f"1/{1 / ratio:.1f}" if ratio < 0.5 else f"{ratio:.2f}"
    return work, against, shown, f"{ours:.3g} s; {theirs:.3g} s{more}"


def small(work, given):
    file, what = given.tweets, "real tweets"
    if not file:
        file = saved(simulated(714, per_day=37, text=True), work.folder / "texts.csv")
        what = "simulated texts"
    ours = work.first_run(file, "--topic", "a").cost
    yield row(f"A first `ghvae run` on {what}", "Imports", ours.seconds, work.imports)


def run(work, given):
    floor = python(DUCKDB, work.big.history, work.folder / "copy.parquet")
    ours = work.first_run(work.big.history).cost
    yield row(
        f"A first `ghvae run` on {work.big} in {work.big.topics} topics",
        "DuckDB's Parquet copy and group-by",
        *(ours.seconds, floor.seconds, f". {ours.bytes / 1e9:.2f} GB"),
    )


def one_more_day(work, way, *histories):
    """The homes take turns, so that each meets the same load on the machine."""
    runs = [(work.first_run(file), posts.new_day) for posts, file in histories]
    times = [[seconds(way, run.restored(), day) for run, day in runs] for _ in range(REPEATS)]
    return map(statistics.median, zip(*times, strict=True))


def day(work, given):
    def run_command(home, file):
        cost(*GHVAE, "run", file, "--home", home)

    big = work.big
    whole, tenth = one_more_day(work, run_command, (big, big.history), (big, big.last_tenth))
    yield row(f"`ghvae run` on one more day, after {big}", "Imports", whole, work.imports)
    yield row("The same", "That day on a tenth of the history", whole, tenth)


def hourly(work, given):
    def steps(home, hours_later):
        """The steps of the flow `ingest`."""
        with running(home, "ingest") as run:
            run.started_at += timedelta(hours=hours_later)
            run_stages(run, ["ingest", "build", "score_hours"])
            publish(run)

    (new_day,) = one_more_day(work, all_steps, (work.big, work.big.history))
    home = work.first_run(work.big.history).home
    configure(home, '[[sources]]\npath = "inbox"')
    (home / "inbox").mkdir()
    steps(home, 0)
    for when, hours in (("within the hour", [0] * REPEATS), ("an hour on", range(1, REPEATS + 1))):
        idle = statistics.median(seconds(steps, home, hour) for hour in hours)
        yield row(f"A poll's steps with nothing new, {when}", "A new day's steps", idle, new_day)


def reload(work, given):
    home = work.folder / "loaded"
    first = python(INGEST, work.big.history, home).seconds
    for what, file in (("the same file", work.big.history), ("another", work.big.other_file)):
        again = python(INGEST, file, home).seconds
        yield row(f"Loading the {work.big} again, from {what}", "The first load", again, first)


def scale(work, given):
    usual = work.first_run(work.usual.history).cost
    against = f"{work.usual}, {work.usual.topics} topics, {work.usual.days} days, 1 attribute"
    for name, posts in work.tenfold.items():
        more = work.first_run(posts.history).cost
        growth = f". Memory {more.bytes / usual.bytes:.2f} times"
        what = f"A first `ghvae run` on ten times the {name}"
        yield row(what, against, more.seconds, usual.seconds, growth)
        against = "The same"


def history(work, given):
    long, short = work.tenfold["days"], work.usual
    times = one_more_day(work, all_steps, (long, long.history), (short, short.history))
    yield row(f"A new day's steps, after {long.days:,} days", f"After {short.days}", *times)


def detect(work, given):
    def timed(program, code):
        command = [program, "-W", "ignore", "-c", code, work.big.history]
        return float(subprocess.check_output(command))

    if not given.nannyml.exists():
        sys.exit(f"There is no {given.nannyml}. `make .venv-nannyml` makes it.")
    ours, theirs = timed(sys.executable, DETECT), timed(given.nannyml / "bin" / "python", NANNYML)
    yield row(f"`ghvae.detect` on the {work.big}", "NannyML's univariate drift", ours, theirs)


def ingest(work, given):
    file = work.folder / "posts.csv"
    pl.scan_parquet(work.csv.history).sink_csv(file)
    ours = python(INGEST, file, work.folder / "csv").seconds
    for times in ("parsed", "left as text"):
        floor = python(POLARS, file, work.folder / "copy.parquet", times).seconds
        against = f"Polars, CSV to Parquet, times {times}"
        yield row(f"Loading {work.csv} from CSV", against, ours, floor)


def start(work, given):
    def least(*words):
        return min(cost(*words).seconds for _ in range(2 * REPEATS))

    home = work.first_run(work.usual.history).restored()
    floor = least(sys.executable, "-c", "import duckdb")
    for command in (["--help"], ["sql", "select count(*) from drift_scores"], ["status"]):
        flags = ["--home", home] if command != ["--help"] else []
        taken = least(*GHVAE, *command, *flags)
        yield row(f"`ghvae {command[0]}`", "`import duckdb`", taken, floor)


@contextmanager
def serving(home, settings=""):
    """`ghvae serve` with no run due, and its API."""
    with (home / "ghvae.toml").open("a") as file:
        file.write(f"\n{SCHEDULE}{settings}")
    ports = free_ports(3)
    with psutil.Popen(serve_command(home, ports), stdout=subprocess.DEVNULL) as server:
        try:
            wait_for((home / "serve.url").exists, 300, 0.2)
            yield server, api_of(home, ports[0])
        finally:
            server.terminate()


def wait_until_idle(server):
    def busy_seconds():
        return sum(sum(p.cpu_times()[:2]) for p in alive(server.children(recursive=True)))

    def is_idle():
        before = busy_seconds()
        time.sleep(12)
        return 0 <= busy_seconds() - before < 1

    wait_for(is_idle, 600)


def serve(work, given):
    def peak(flow, **parameters):
        ours, most = {"id": {"any_": [start_flow(api, flow, **parameters)]}}, 0
        while not (found := ask(f"{api}/flow_runs/filter", flow_runs=ours)[0])["end_time"]:
            most = max(most, memory(server))
            time.sleep(0.3)
        assert found["state_type"] == "COMPLETED", found["state"]
        return most

    with serving(work.first_run(work.big.history).restored()) as (server, api):
        daily = peak("daily", paths=[str(work.big.new_day)])
        training = peak("retrain", when="now")
        wait_until_idle(server)
        idle = memory(server)
    sizes = "; ".join(f"{size / 1e9:.2f} GB" for size in (idle, daily, training))
    yield f"`ghvae serve` on the {work.big}: idle; in a daily run; in a training", "", "", sizes


def poll(work, given):
    """As a user begins: `add` a store page, `run`, and `serve`. Then a complaint breaks out."""
    home = work.folder / "store"
    with AppStore() as store, Webhook() as hook:
        for post in reviews.usual(range(45)):
            age = datetime.combine(reviews.day(45), datetime.min.time(), UTC) - post["created_at"]
            store.post(datetime.now(UTC) - age, post["text"], post["stars"])
        cost(*GHVAE, "add", store.page, "--server", store.url, "--home", home)
        cost(*GHVAE, "run", "--home", home)
        assert reviews.ADS in (home / "report.html").read_text()
        with serving(home, f'[alerts]\nurls = ["{hook.apprise_url}"]') as (server, api):
            wait_until_idle(server)
            size = memory(server)
            for at, post in enumerate(reviews.said(reviews.CRASH, [0], 100)):
                store.post(datetime.now(UTC) - timedelta(seconds=at), post["text"], 1)
            ours = {"id": {"any_": [start_flow(api, "ingest")]}}
            (alert,) = wait_for(lambda: hook.messages, 300)
            arrived, started = datetime.now(UTC), ended_run(api, ours)["start_time"]
    assert reviews.CRASH in alert["title"], alert
    taken = (arrived - datetime.fromisoformat(started)).total_seconds()
    what = "Under `serve`, from a poll's start to its alert, with 100 new reviews"
    yield row(what, "Imports", taken, work.imports, f". Idle: {size / 1e9:.2f} GB")


ROWS = (small, run, day, hourly, reload, detect, scale, history, ingest, start, serve, poll)


def main():
    rows = {measure.__name__: measure for measure in ROWS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"Any of: {', '.join(rows)}. Default: all.")
    parser.add_argument("--size", type=float, default=1, help="The share of the posts and topics.")
    parser.add_argument("--tweets", type=Path, help="A file of real posts, for the row `small`.")
    parser.add_argument("--inputs", type=Path, help="A folder that keeps the simulated files.")
    parser.add_argument("--prepare", action="store_true", help="Only write those files.")
    parser.add_argument("--nannyml", type=Path, default=Path(".venv-nannyml"), help="Its venv.")
    given = parser.parse_args()
    if unknown := set(given.rows) - set(rows):
        parser.error(f"no such row: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as folder:
        (inputs := given.inputs or Path(folder)).mkdir(parents=True, exist_ok=True)
        work = Workloads(Path(folder), inputs.resolve(), given.size)
        if given.prepare:
            print(*work.write_inputs(), sep="\n")
            return
        print("| Work | Against | Ratio | Measured | Row |\n|---|---|---:|---|---|", flush=True)
        for name in given.rows or rows:
            for cells in rows[name](work, given):
                print("|", " | ".join(cells), f"| `{name}` |", flush=True)


if __name__ == "__main__":
    main()
