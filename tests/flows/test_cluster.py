import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest

from tests.pipeline import between, configure, results, run_steps, saved, simulated
from tests.serving import clean_environment

pytestmark = pytest.mark.slow
distributed = pytest.importorskip("distributed", reason="needs the dask extra")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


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


def kill_a_busy_worker(client, workers, killed):
    deadline = time.monotonic() + 120
    while not killed and time.monotonic() < deadline:
        for address, tasks in client.processing().items():
            if any("score_parts" in str(task) for task in tasks) and not killed:
                killed.append(client.scheduler_info()["workers"][address]["name"])
                workers[killed[0]].kill()
        time.sleep(0.02)


def test_a_cluster_gives_the_local_tables_also_when_it_loses_a_worker(cluster, tmp_path):
    from ghvae.errors import InputError
    from ghvae.flows.ingest import ingest

    client, workers = cluster
    home, posts = tmp_path / "home", simulated(12, per_day=500, text=True)
    configure(home, f'dask_address = "{client.scheduler.address}"')
    files = [
        str(saved(between(posts, at, at + 2), tmp_path / f"{at}.csv")) for at in range(0, 12, 2)
    ]

    ingest(str(home), files[:2])
    assert any(
        tasks for tasks in client.run(lambda dask_worker: dask_worker.state.executed_count).values()
    )
    killed = []
    killer = threading.Thread(target=kill_a_busy_worker, args=(client, workers, killed))
    killer.start()
    ingest(str(home), files[2:])
    killer.join()
    assert killed

    (bad := tmp_path / "bad.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"bad\.parquet"):
        ingest(str(home), [str(bad)])
    run_steps(home)
    run_steps(tmp_path / "local", *files)
    assert results(home) == results(tmp_path / "local")
