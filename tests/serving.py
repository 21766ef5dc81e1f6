"""Helpers for the tests that start `ghvae serve`."""

import csv
import os
import random
import socket
import sys
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import psutil

from tests.pipeline import QUICK_TRAINING

DAYS = 50
NEVER = "0 0 29 2 *"
# A sixth field gives the seconds, so that a test does not wait for a full minute.
SCHEDULE = f'[schedule]\nscore = "* * * * * */10"\ningest = "{NEVER}"\nretrain = "{NEVER}"\n'
BIN = Path(sys.executable).parent
GOOD = [
    "love the camera",
    "great screen",
    "happy with the speed",
    "nice and light",
    "it is a phone",
]
BAD = ["awful battery", "hate this battery @everyone", "the battery died, terrible", "a bad update"]


def wait_for(condition, seconds=20, every=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(every)
    return result


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]


def clean_environment():
    """As a user's shell has it: without what other tests set for Prefect and MLflow."""
    ours = ("PREFECT_", "MLFLOW_", "GHVAE_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {"PATH": f"{BIN}{os.pathsep}{kept['PATH']}"}


def ask(url, **body):
    """POST to Prefect's API, or None while it is down."""
    with suppress(httpx.TransportError):
        return httpx.post(url, json=body, timeout=30).raise_for_status().json()


def deployment_id(api, flow):
    (found,) = ask(f"{api}/deployments/filter", flows={"name": {"any_": [flow]}})
    return found["id"]


def start_flow(api, flow, **parameters):
    """Run a deployment, as the button in Prefect's UI does, and return the run's id."""
    url = f"{api}/deployments/{deployment_id(api, flow)}/create_flow_run"
    return ask(url, parameters=parameters)["id"]


def run_flow(api, flow, **parameters):
    """The same, but wait for the run and return its final state."""
    ours = {"id": {"any_": [start_flow(api, flow, **parameters)]}}

    def ended():
        return [run for run in ask(f"{api}/flow_runs/filter", flow_runs=ours) if run["end_time"]]

    return wait_for(ended, seconds=600, every=0.5)[0]["state"]


def score_on_schedule(home, api):
    """Drop posts, and wait until a run that the scheduler started has scored them and completed."""

    def runs(*states, on_schedule=True):
        found = ask(f"{api}/flow_runs/filter", flow_runs={"state": {"type": {"any_": states}}})
        ours = (run for run in found if run["deployment_id"])
        return {run["id"]: run["state"] for run in ours if run["auto_scheduled"] == on_schedule}

    def scoring():
        with home.reading() as db:
            return db.rows("select prefect_run_id from runs where days_scored > 0")

    # A start that took longer than the schedule's interval is followed by a catch-up run.
    wait_for(lambda: not runs("SCHEDULED", "PENDING", "RUNNING", on_schedule=False), 600, 1)
    _watch_new_folder(home.path)
    wait_for((home.path / "parquet/posts").exists, seconds=600, every=0.2)
    ask(f"{api}/deployments/{deployment_id(api, 'daily')}/pause_deployment")  # one is enough
    wait_for(lambda: not runs("PENDING", "RUNNING"), seconds=600, every=1)
    (run,) = scoring()
    assert run["prefect_run_id"] in runs("COMPLETED"), runs("FAILED", "CRASHED")


def _watch_new_folder(home):
    """Give a served home its source. One that it had at the start would bring a catch-up run."""
    (home / "inbox").mkdir()
    drop_posts(home / "inbox/posts.csv")
    with (home / "ghvae.toml").open("a") as settings:
        settings.write(f'\n{QUICK_TRAINING}[[sources]]\npath = "inbox"\n')


def drop_posts(path, days=DAYS, bad_days=2):
    """Simulated posts up to yesterday, which turn against the battery in the last days."""
    draw, now = random.Random(1), datetime.now(UTC)
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["id", "created_at", "topic", "text"])
        for age in range(days, 0, -1):
            for number in range(60):
                texts = BAD if draw.random() < (0.8 if age <= bad_days else 0.15) else GOOD
                text = f"{draw.choice(texts)} {draw.randrange(10**6)}"
                rows.writerow([f"{age}-{number}", now - timedelta(days=age), "phones", text])
