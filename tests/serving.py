"""Helpers for the tests that start `ghvae serve`."""

import csv
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil

from ghvae.store.home import Home
from ghvae.store.private import secret
from tests.loopback import Webhook
from tests.pipeline import QUICK_TRAINING

DAYS = 40
NEVER = "0 0 29 2 *"
# Half a day from now, so that no run starts unless a test wants it.
_DAILY = f"0 {(datetime.now(UTC).hour + 12) % 24} * * *"
SCHEDULE = f'[schedule]\nscore = "{_DAILY}"\npoll_minutes = 1440\nretrain = "{NEVER}"\n'
WITHOUT_ENCODER = {"GHVAE_SCORER": "vader", "GHVAE_ENCODER": "off"}
BIN = Path(sys.executable).parent
GOOD = [
    "love the camera",
    "great screen",
    "happy with the speed",
    "nice and light",
    "it is a phone",
]
BAD = ["awful battery", "hate this battery @everyone", "the battery died, terrible", "bad battery"]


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
    return kept | WITHOUT_ENCODER | {"PATH": f"{BIN}{os.pathsep}{kept['PATH']}"}


def command(home, ports):
    flags = [
        "--prefect-port",
        str(ports[0]),
        "--mlflow-port",
        str(ports[1]),
        "--port",
        str(ports[2]),
    ]
    return [BIN / "ghvae", "serve", "--home", home, *flags]


def api_of(home, port):
    return f"http://ghvae:{secret(home)}@127.0.0.1:{port}/api"


@contextmanager
def serve_and_score(folder, mlflow_db):
    """`serve`, started by a user who has a Prefect of their own, once it has scored `phones`.

    In the end, one signal must stop all of its processes.
    """
    home, theirs, ports = Home(folder / "my home"), folder / "theirs", free_ports(3)
    home.path.mkdir()
    theirs.mkdir()
    shutil.copy(mlflow_db, home.path)
    (folder / ".env").write_text(
        f"PREFECT_API_DATABASE_CONNECTION_URL=sqlite+aiosqlite:///{theirs}/named.db\n"
        "PREFECT_SERVER_API_AUTH_STRING=me:mine\nPREFECT_API_AUTH_STRING=me:mine"
    )
    variables, log = clean_environment() | {"PREFECT_HOME": str(theirs)}, folder / "serve.log"
    with Webhook() as hook, log.open("w") as output:
        alerts = f'[alerts]\nurls = ["{hook.apprise_url}"]'
        (home.path / "ghvae.toml").write_text(SCHEDULE + alerts)
        process = subprocess.Popen(
            command(home.path, ports), cwd=folder, env=variables, stdout=output, stderr=output
        )
        try:
            wait_for(lambda: process.poll() or "Serving" in log.read_text(), 600, 0.2)
            assert process.poll() is None, log.read_text()
            api = api_of(home.path, ports[0])
            score_on_schedule(home, api)
            yield SimpleNamespace(
                home=home,
                inbox=home.path / "inbox",
                api=api,
                ports=ports,
                log=log,
                links=dict(re.findall(r"^(\w+) +(http\S+)$", log.read_text(), re.MULTILINE)),
                hook=hook,
                theirs=theirs,
                process=psutil.Process(process.pid),
            )
            family = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGTERM)
            assert process.wait(45) == 0
            wait_for(lambda: not alive(family), seconds=10)
            assert not (home.path / "serve.url").exists()
        finally:
            process.kill()
            process.wait()


def ask(url, **body):
    """POST to Prefect's API, or None while it is down."""

    def answer():
        # Prefect answers 503 while its database is locked, and its own client then tries again.
        response = httpx.post(url, json=body, timeout=30)
        return response.status_code != 503 and response

    with suppress(httpx.TransportError):
        return wait_for(answer, 120, 0.5).raise_for_status().json()


def deployment_id(api, flow):
    (found,) = ask(f"{api}/deployments/filter", flows={"name": {"any_": [flow]}})
    return found["id"]


def start_flow(api, flow, **parameters):
    """Run a deployment, as the button in Prefect's UI does, and return the run's id."""
    url = f"{api}/deployments/{deployment_id(api, flow)}/create_flow_run"
    return ask(url, parameters=parameters)["id"]


def run_flow(api, flow, **parameters):
    """The same, but wait for the run and return its final state."""
    return ended_run(api, {"id": {"any_": [start_flow(api, flow, **parameters)]}})["state"]


def score_on_schedule(home, api):
    """Drop posts, and have the schedule's run of the last 24 hours fall due and score them."""
    daily, now = deployment_id(api, "daily"), datetime.now(UTC)
    of_daily = {"deployment_id": {"any_": [daily]}}
    coming = wait_for(lambda: ask(f"{api}/flow_runs/filter", flow_runs=of_daily), 300, 0.5)
    assert all(run["auto_scheduled"] and run["state_name"] == "Scheduled" for run in coming)

    _watch_new_folder(home.path)
    span = {"start_time": (now - timedelta(1)).isoformat(), "end_time": now.isoformat()}
    ask(f"{api}/deployments/{daily}/schedule", **span)
    run = ended_run(api, of_daily)
    assert run["auto_scheduled"] and run["state_type"] == "COMPLETED", run["state"]
    with home.reading() as db:
        assert db.value("select prefect_run_id from runs where days_scored > 0") == run["id"]


def ended_run(api, which):
    def ended():
        runs = ask(f"{api}/flow_runs/filter", flow_runs=which)
        return [run for run in runs or [] if run["end_time"]]

    return wait_for(ended, seconds=600, every=1)[0]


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
