"""Start the two servers and the runner, keep them alive, and stop them.

This process imports neither Prefect nor MLflow, which would add to what an idle `serve` takes.
"""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import click

from ghvae import environment
from ghvae.config import load_settings
from ghvae.errors import GhvaeError, HomeError, without_secrets
from ghvae.server import database
from ghvae.server.child import Child, OnDemand

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
START_SECONDS = 300
TICK_SECONDS = 0.25
KEEP_RUNS_DAYS = 30  # in Prefect; the table `runs` keeps them all

# -P keeps the working directory off the import path.
PYTHON = (sys.executable, "-P", "-m")


class _Stopped(BaseException):
    """A signal asked us to stop."""


def supervise(home: Path, prefect_port: int, mlflow_port: int) -> None:
    from ghvae.store.home import Home

    settings = load_settings(home)
    Home(home).exists()  # refuses a newer format before anything is written
    their_prefect = os.environ.get("PREFECT_API_URL")
    their_mlflow = os.environ.get("MLFLOW_TRACKING_URI")
    prefect_url = their_prefect or f"http://{HOST}:{prefect_port}/api"
    mlflow_url = their_mlflow or f"http://{HOST}:{mlflow_port}"

    with _until_a_signal() as stack:
        stack.enter_context(_only_one(home))
        with ExitStack() as ports:
            if not their_prefect:
                ports.enter_context(_listen(prefect_port, "--prefect-port"))
            listener = None if their_mlflow else _listen(mlflow_port, "--mlflow-port")
        os.environ["PREFECT_API_URL"] = prefect_url
        environment.prepare(home)
        prefect = None if their_prefect else _prefect(home, prefect_port)
        mlflow = _mlflow(home, stack.enter_context(listener)) if listener else None
        # A command that comes meanwhile waits, and then uses our server instead of its own.
        with Home(home).locked():
            children, experiment = _start(home, prefect, stack)
        if mlflow:
            children.append(stack.enter_context(mlflow))

        if not settings.sources:
            log.warning("%s names no [[sources]], so no post will come in.", home / "ghvae.toml")
        click.echo(f"Prefect  {without_secrets(prefect_url).rstrip('/').removesuffix('/api')}")
        click.echo(f"MLflow   {without_secrets(mlflow_url)}")
        if experiment and mlflow_url.startswith("http"):
            # Whatever an experiment's tags say, a new browser opens it in the GenAI view.
            view = f"#/experiments/{experiment}/runs?workflowType=machine_learning"
            click.echo(f"Review   {without_secrets(mlflow_url).rstrip('/')}/{view}")
        for name in ("ingest", "score", "retrain"):
            if cron := getattr(settings.schedule, name):
                click.echo(f"{name:<8} {cron}  ({settings.timezone})")
            else:
                click.echo(f"{name:<8} every {settings.schedule.poll_minutes} min")
        click.echo(f"Serving {home}. Stop with Ctrl-C.")
        while True:
            for child in children:
                child.keep_alive()
            time.sleep(TICK_SECONDS)


def _start(home: Path, prefect: Child | None, stack: ExitStack) -> tuple[list[Child], str]:
    """Bring up our server and then the runner. Return them, and the MLflow experiment's id."""
    log.info("Starting.")
    command = [*PYTHON, "ghvae.server.runner", "--home", str(home)]
    command += [] if prefect else ["--shared"]
    prepared = subprocess.run([*command, "--prepare"], stdout=subprocess.PIPE, text=True)
    if prepared.returncode:
        raise click.exceptions.Exit(1)  # it has said why
    if prefect and not _came_up(stack.enter_context(prefect)):
        raise GhvaeError(
            "The Prefect server did not start; its messages are above. If its database is "
            f"damaged, delete {database.folder_of(home)}, which holds no post or score."
        )
    runner = Child("The runner", command, {}, (home / "serve.url").exists)
    if not _came_up(stack.enter_context(runner)):
        raise GhvaeError("The schedules could not be started; the cause is above.")
    return [child for child in (prefect, runner) if child], prepared.stdout.strip()


def _prefect(home: Path, port: int) -> Child:
    url, folder = f"http://{HOST}:{port}", database.folder_of(home)
    defaults = {
        "PREFECT_SERVER_LOGGING_LEVEL": "WARNING",
        # By default, any web page that the user visits may call the API.
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": url,
        "PREFECT_SERVER_UI_API_URL": "/api",  # so that the UI works through a tunnel
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(KEEP_RUNS_DAYS * 86_400),
        # The server writes a copy of its UI, by default into the installed package.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),
    }
    command = [*PYTHON, "prefect", "server", "start", "--host", HOST, "--port", str(port)]
    variables = _unset(defaults) | database.variables(folder)
    return Child("The Prefect server", command, variables, partial(_answers, f"{url}/api/health"))


def _mlflow(home: Path, listener: socket.socket) -> Child:
    defaults = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # its workers take 2 GB
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "PYTHONWARNINGS": "ignore",  # about its own dependencies, which our users cannot fix
    }
    command = [*PYTHON, "ghvae.server.mlflow_ui", str(listener.fileno()), str(home)]
    return OnDemand("The MLflow UI", command, _unset(defaults), listener)


def _unset(defaults: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in defaults.items() if name not in os.environ}


def _answers(url: str) -> bool:
    import httpx

    try:
        return not httpx.get(url, trust_env=False, verify=False).is_server_error  # no TLS to set up
    except httpx.HTTPError:
        return False


def _came_up(child: Child) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while child.is_running() and time.monotonic() < deadline:
        if child.is_ready():
            return True
        time.sleep(TICK_SECONDS)
    return False


@contextmanager
def _until_a_signal() -> Iterator[ExitStack]:
    """End the block at the first signal, and let no other interrupt its cleaning up."""
    wanted = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    armed = True

    def stop(*_: object) -> None:
        nonlocal armed
        if armed:
            armed = False
            raise _Stopped

    previous = {
        number: signal.signal(number, stop)
        for number in wanted
        if (number, signal.getsignal(number)) != (signal.SIGHUP, signal.SIG_IGN)  # nohup
    }
    with ExitStack() as stack:
        for number, handler in previous.items():
            stack.callback(signal.signal, number, handler)
        try:
            yield stack
        except _Stopped:
            log.info("Stopping.")
        finally:
            armed = False


@contextmanager
def _only_one(home: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock, url = FileLock(home / "serve.lock"), home / "serve.url"
    try:
        lock.acquire(timeout=1)  # `ghvae run` takes it for a moment, to see whether we are here
        url.unlink(missing_ok=True)
    except Timeout:
        raise HomeError(f"`ghvae serve` is already running on {home}. Stop it first.") from None
    except OSError as error:
        raise HomeError(f"The home {home} cannot be written: {error.strerror}.") from None
    try:
        yield
    finally:
        url.unlink(missing_ok=True)
        lock.release()


def _listen(port: int, flag: str) -> socket.socket:
    """Hold a port, so that the same one cannot pass as free for both servers."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        problem = "needs privileges" if isinstance(error, PermissionError) else "is already in use"
        raise GhvaeError(f"Port {port} {problem}. Choose another with {flag}.") from None
