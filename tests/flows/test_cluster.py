import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import polars as pl
import pytest

from tests.pipeline import RESULTS, between, configure, results, saved, simulated
from tests.serving import clean_environment

pytestmark = pytest.mark.slow
distributed = pytest.importorskip("distributed", reason="needs the dask extra")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
ABOUT = ("I cannot log in to my account", "My parcel has not arrived", "The pasta was delicious")
WHEN = [
    f"{day} {time}"
    for day in ("today", "again", "on Monday", "on Friday", "this week", "in Leeds", "you know", "")
    for time in ("", "sadly", "at all", "guys", "really", "folks")
]


@pytest.fixture
def cluster(on_prefect, tmp_path):
    """A client of a real scheduler, and its two worker processes by name."""
    scheduler_file = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(module, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.dask_{module}", *LOOPBACK]
            command += ["--scheduler-file", scheduler_file, *arguments]
            process = subprocess.Popen(command, env=clean_environment(), stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        one_process = ("--no-nanny", "--nthreads", "1", "--local-directory", tmp_path)
        workers = {name: start("worker", "--name", name, *one_process) for name in "ab"}
        with distributed.Client(scheduler_file=scheduler_file, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, workers


def kill_a_busy_worker(client, workers, work, killed):
    deadline = time.monotonic() + 240
    while not killed and time.monotonic() < deadline:
        for address, tasks in client.processing().items():
            if any(work in str(task) for task in tasks) and not killed:
                killed.append(client.scheduler_info()["workers"][address]["name"])
                workers[killed[0]].kill()
        time.sleep(0.05)


def test_a_cluster_gives_the_local_tables_also_when_it_loses_a_worker(cluster, encoder, tmp_path):
    from ghvae.errors import InputError
    from ghvae.flows.ingest import ingest
    from ghvae.flows.score import score

    client, workers = cluster
    home = tmp_path / "home"
    configure(home, f'dask_address = "{client.scheduler.address}"')
    texts = [f"{about} {when}" for when in WHEN for about in ABOUT]
    posts = simulated(12, "ab", len(texts) // 12).drop("score")
    posts = posts.with_columns(text=pl.Series(texts + texts[::-1]))
    files = [str(saved(between(posts, at, at + 5), tmp_path / f"{at}.csv")) for at in (0, 6)]

    killed = []
    arguments = (client, workers, "do_shares", killed)
    (killer := threading.Thread(target=kill_a_busy_worker, args=arguments, daemon=True)).start()
    with distributed.get_task_stream(client) as stream:
        ingest(str(home), files)
        score(str(home))
    killer.join()
    assert killed
    done = {task["key"].partition("-")[0] for task in stream.data}
    assert done == {"read_files", "score_parts", "embed_texts", "do_shares"}

    (bad := tmp_path / "bad.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"bad\.parquet"):
        ingest(str(home), [str(bad)])
    ingest(str(tmp_path / "local"), files)
    score(str(tmp_path / "local"))
    tables = (*RESULTS, "drift_hours", "themes", "theme_days", "post_themes")
    found = results(home, tables)
    assert found["post_themes"] and found == results(tmp_path / "local", tables)
