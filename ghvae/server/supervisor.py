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
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from urllib.parse import quote

import click

from ghvae import environment
from ghvae.config import load_settings
from ghvae.errors import GhvaeError, HomeError, without_secrets
from ghvae.server.child import Child
from ghvae.server.embedded import creating_database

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

    if os.name != "posix":
        raise GhvaeError("`serve` needs Linux or macOS. On Windows, use WSL or infra/compose.yaml.")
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
                ports.enter_context(_free(prefect_port, "--prefect-port"))
            if not their_mlflow:
                ports.enter_context(_free(mlflow_port, "--mlflow-port"))
        os.environ["PREFECT_API_URL"] = prefect_url
        environment.prepare(home)
        prefect = None if their_prefect else _prefect(prefect_port)
        mlflow = None if their_mlflow else _mlflow(home, mlflow_port)
        # A command that comes meanwhile waits, and then uses our server instead of its own.
        with Home(home).locked():
            children, experiment = _start(home, prefect, mlflow, stack)

        if not settings.sources:
            log.warning("%s names no [[sources]], so no post will come in.", home / "ghvae.toml")
        click.echo(f"Prefect  {without_secrets(prefect_url).rstrip('/').removesuffix('/api')}")
        click.echo(f"MLflow   {without_secrets(mlflow_url)}")
        if experiment and mlflow_url.startswith("http"):
            # Whatever an experiment's tags say, a new browser opens it in the GenAI view.
            view = f"#/experiments/{experiment}/runs?workflowType=machine_learning"
            click.echo(f"Review   {without_secrets(mlflow_url).rstrip('/')}/{view}")
        for name in settings.schedule.__struct_fields__:
            click.echo(f"{name:<8} {getattr(settings.schedule, name)}  ({settings.timezone})")
        click.echo(f"Serving {home}. Stop with Ctrl-C.")
        while True:
            for child in children:
                child.keep_alive()
            time.sleep(TICK_SECONDS)


def _start(
    home: Path, prefect: Child | None, mlflow: Child | None, stack: ExitStack
) -> tuple[list[Child], str]:
    """Bring up our servers and then the runner. Return them, and the MLflow experiment's id."""
    log.info("Starting; the first time can take a minute.")
    folder = Path(os.environ["PREFECT_HOME"])
    command = [*PYTHON, "ghvae.server.runner", "--home", str(home)]
    with creating_database(folder) if prefect else nullcontext():
        if prefect:
            stack.enter_context(prefect)
        prepared = subprocess.run([*command, "--prepare"], stdout=subprocess.PIPE, text=True)
        if prepared.returncode:
            raise click.exceptions.Exit(1)  # it has said why
        if mlflow:
            stack.enter_context(mlflow)
        if prefect and not _came_up(prefect):
            raise GhvaeError(
                "The Prefect server did not start; its messages are above. If its database is "
                f"damaged, delete {folder}, which holds no post or score."
            )
    shared = [] if prefect else ["--shared"]
    runner = Child("The runner", command + shared, {}, (home / "serve.url").exists)
    if not _came_up(stack.enter_context(runner)):
        raise GhvaeError("The schedules could not be started; the cause is above.")
    if mlflow and not _came_up(mlflow):
        log.warning("The MLflow UI did not start. The schedules do not need it.")
    return [child for child in (prefect, mlflow, runner) if child], prepared.stdout.strip()


def _prefect(port: int) -> Child:
    url = f"http://{HOST}:{port}"
    defaults = {
        "PREFECT_SERVER_LOGGING_LEVEL": "WARNING",
        # By default, any web page that the user visits may call the API.
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": url,
        "PREFECT_SERVER_UI_API_URL": "/api",  # so that the UI works through a tunnel
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(KEEP_RUNS_DAYS * 86_400),
        # The server writes a copy of its UI, by default into the installed package.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(Path(os.environ["PREFECT_HOME"], "ui")),
    }
    command = [*PYTHON, "prefect", "server", "start", "--host", HOST, "--port", str(port)]
    return Child("The Prefect server", command, _unset(defaults), partial(_answers, port, "/api"))


def _mlflow(home: Path, port: int) -> Child:
    defaults = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # its workers take 2 GB
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "PYTHONWARNINGS": "ignore",  # about its own dependencies, which our users cannot mend
    }
    command = [*PYTHON, "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", f"sqlite:///{quote(str(home / 'mlflow.db'))}"]
    command += ["--default-artifact-root", (home / "mlartifacts").as_uri(), "--no-serve-artifacts"]
    command += ["--uvicorn-opts", "--log-level warning"]
    return Child("The MLflow UI", command, _unset(defaults), partial(_answers, port, ""))


def _unset(defaults: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in defaults.items() if name not in os.environ}


def _answers(port: int, root: str) -> bool:
    import httpx

    try:
        url = f"http://{HOST}:{port}{root}/health"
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


@contextmanager
def _free(port: int, flag: str) -> Iterator[None]:
    """Hold a port, so that the same one cannot pass as free for both servers."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        problem = "needs privileges" if isinstance(error, PermissionError) else "is already in use"
        raise GhvaeError(f"Port {port} {problem}. Choose another with {flag}.") from None
    with listener:
        yield
