"""Start the servers and the runner, keep them alive, and stop them.

This process imports neither Prefect nor MLflow, which would add to what an idle `serve` takes.
"""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path

import click

from ghvae import environment
from ghvae.config import Settings, load_settings
from ghvae.environment import HOST, USER
from ghvae.errors import GhvaeError, HomeError, without_secrets
from ghvae.server import guard, prefect_server
from ghvae.server.child import Child, OnDemand
from ghvae.store.private import private_files, secret

log = logging.getLogger(__name__)

REPORT_FILE = "serve.report"  # the live report's address, for the links of alerts
START_SECONDS = 300
TICK_SECONDS = 0.25
LOGGED_LINK = timedelta(minutes=15)  # how long a link lasts that may have gone into a log

# -P keeps the working directory off the import path.
PYTHON = (sys.executable, "-P", "-m")


class _Stopped(BaseException):
    """A signal asked us to stop."""


def supervise(home: Path, ports: dict[str, int]) -> None:
    """`ports` has each server's by its flag."""
    from ghvae.store.home import Home
    from ghvae.tracking.state import home_id

    Home(home).upgrade()  # refuses a newer format before anything is written
    settings = load_settings(home)
    theirs = {
        "--prefect-port": os.environ.get("PREFECT_API_URL"),
        "--mlflow-port": os.environ.get("MLFLOW_TRACKING_URI"),
    }
    urls = {flag: theirs.get(flag) or f"http://{HOST}:{port}" for flag, port in ports.items()}
    ours = {flag: port for flag, port in ports.items() if not theirs.get(flag)}

    with _until_a_signal() as stack, private_files():
        password = secret(home)
        stack.enter_context(_only_one(home))
        listeners = {flag: stack.enter_context(_listen(port, flag)) for flag, port in ours.items()}
        (home / environment.PORTS_FILE).write_text(" ".join(map(str, ours.values())))
        (home / REPORT_FILE).write_text(f"{urls['--port']}/")
        prefect = None
        if listener := listeners.get("--prefect-port"):
            api = os.environ["PREFECT_API_URL"] = f"{urls['--prefect-port']}/api"
            prefect = _prefect(home, listener, partial(_answers, f"{api}/health", password))
        environment.prepare(home)
        environment.sign_in(home)
        # A command that comes meanwhile waits, and then uses our server instead of its own.
        with Home(home).locked():
            home_id(Home(home))  # the runner may need it, and cannot write while we hold the home
            children, experiment = _start(home, prefect, stack)
        if listener := listeners.get("--mlflow-port"):
            command = _command("mlflow_ui", listener, home)
            children.append(stack.enter_context(OnDemand("The MLflow UI", command, {}, listener)))
        tools = [without_secrets(urls[flag]) for flag in ("--prefect-port", "--mlflow-port")]
        pages = [url.rstrip("/").removesuffix("/api") * url.startswith("http") for url in tools]
        command = [*_command("live", listeners["--port"], home), *pages]
        children.append(
            stack.enter_context(OnDemand("The live report", command, {}, listeners["--port"]))
        )

        def link(flag: str, page: str = "") -> str:
            if flag not in ours:
                return without_secrets(urls[flag]).rstrip("/").removesuffix("/api") + page
            lifetime = guard.SESSION if sys.stdout.isatty() else LOGGED_LINK
            return guard.link(urls[flag] + (page or "/"), password, lifetime)

        click.echo(f"Report   {link('--port')}")
        click.echo(f"Prefect  {link('--prefect-port')}")
        click.echo(f"MLflow   {link('--mlflow-port')}")
        if experiment and urls["--mlflow-port"].startswith("http"):
            # Whatever an experiment's tags say, a new browser opens it in the GenAI view.
            view = f"/#/experiments/{experiment}/runs?workflowType=machine_learning"
            click.echo(f"Review   {link('--mlflow-port', view)}")
        click.echo(f"Sign in  by a link, or as {USER} with the password in {home / 'secret'}")
        _show_schedules(home, settings)
        while True:
            for child in children:
                child.keep_alive()
            time.sleep(TICK_SECONDS)


def _show_schedules(home: Path, settings: Settings) -> None:
    if not settings.sources:
        log.warning("%s names no [[sources]], so no post will come in.", home / "ghvae.toml")
    click.echo(f"ingest   every {settings.schedule.poll_minutes} min")
    for name in ("score", "retrain"):
        click.echo(f"{name:<8} {getattr(settings.schedule, name)}  ({settings.timezone})")
    click.echo(f"Serving {home}. Stop with Ctrl-C.")


def _start(home: Path, prefect: Child | None, stack: ExitStack) -> tuple[list[Child], str]:
    """Bring up our server and then the runner. Return them, and the MLflow experiment's id."""
    log.info("Starting.")
    command = [*PYTHON, "ghvae.server.runner", "--home", str(home)]
    if prefect:
        stack.enter_context(prefect)  # it loads while the settings are checked
    else:
        command.append("--shared")
    prepared = subprocess.run([*command, "--prepare"], stdout=subprocess.PIPE, text=True)
    if prepared.returncode:
        raise click.exceptions.Exit(1)  # it has said why
    if prefect and not _came_up(prefect):
        raise GhvaeError(
            "The Prefect server did not start; its messages are above. If its database is "
            f"damaged, delete {prefect_server.folder_of(home)}, which holds no post or score."
        )
    runner = Child("The runner", command, {}, (home / "serve.url").exists)
    if not _came_up(stack.enter_context(runner)):
        raise GhvaeError("The schedules could not be started; the cause is above.")
    return [child for child in (prefect, runner) if child], prepared.stdout.strip()


def _command(module: str, listener: socket.socket, home: Path) -> list[str]:
    """A server is a module of this package that hands its application to `guard.run`."""
    return [*PYTHON, f"ghvae.server.{module}", str(listener.fileno()), str(home)]


def _prefect(home: Path, listener: socket.socket, is_ready: Callable[[], bool]) -> Child:
    unset = {k: v for k, v in prefect_server.UI_DEFAULTS.items() if k not in os.environ}
    command, variables = _command("prefect_server", listener, home), prefect_server.variables(home)
    return Child("The Prefect server", command, unset | variables, is_ready, listener)


def _answers(url: str, password: str) -> bool:
    import httpx

    try:
        # There is no TLS to set up.
        response = httpx.get(url, auth=(USER, password), trust_env=False, verify=False)
    except httpx.HTTPError:
        return False
    return not response.is_server_error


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

    def forget_addresses() -> None:
        for name in ("serve.url", REPORT_FILE, environment.PORTS_FILE):
            (home / name).unlink(missing_ok=True)

    lock = FileLock(home / "serve.lock")
    try:
        lock.acquire(timeout=1)  # `ghvae run` takes it for a moment, to see whether we are here
        forget_addresses()
    except Timeout:
        raise HomeError(f"`ghvae serve` is already running on {home}. Stop it first.") from None
    except OSError as error:
        raise HomeError(f"The home {home} cannot be written: {error.strerror}.") from None
    try:
        yield
    finally:
        forget_addresses()
        lock.release()


def _listen(port: int, flag: str) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        problem = "needs privileges" if isinstance(error, PermissionError) else "is already in use"
        raise GhvaeError(f"Port {port} {problem}. Choose another with {flag}.") from None
