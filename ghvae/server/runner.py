"""The child of `serve` that registers the deployments, and watches over their worker."""

import json
import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ghvae.alerts.outbox import deliver_alerts, queue_failure
from ghvae.config import Settings, load_settings
from ghvae.errors import GhvaeError, SettingsError, TrackingError, without_secrets
from ghvae.store.files import write_atomically
from ghvae.store.home import Home
from ghvae.terminal.options import home_option

if TYPE_CHECKING:
    from ghvae.flows.upkeep import Upkeep

log = logging.getLogger(__name__)

CONNECT_SECONDS = 30
UPKEEP_SECONDS = 10


@click.command()
@click.option("--prepare", is_flag=True, help="Check the settings and make MLflow's database.")
@click.option("--shared", is_flag=True, help="The Prefect server may have other homes' flows.")
@home_option
def _main(home: Path, prepare: bool, shared: bool) -> None:
    logging.basicConfig(format="%(message)s")
    try:
        settings = load_settings(home)
        if prepare:
            _check(settings)
            _prepare_mlflow(home)
        else:
            _run(home, settings, shared)
    except GhvaeError as error:
        raise click.ClickException(str(error)) from None


def _check(settings: Settings) -> None:
    from prefect.schedules import Cron

    from ghvae.alerts.delivery import destinations

    for name in ("score", "retrain"):
        cron = getattr(settings.schedule, name)
        try:
            Cron(cron)
        except ValueError:
            raise SettingsError(
                f"`schedule.{name}` is {cron!r}, which is not a cron expression. It has five "
                'fields, minute, hour, day, month and weekday, as in "30 0 * * *".'
            ) from None
    for destination in destinations(settings.alerts):
        destination.check()


def _prepare_mlflow(home: Path) -> None:
    """Print the experiment's id, which the address of its page holds."""
    from ghvae.tracking.registry import Registry

    with suppress(TrackingError):  # the flows meet it again, and go on without MLflow
        click.echo(Registry(home).experiment_id)


def _run(home: Path, settings: Settings, shared: bool) -> None:
    from prefect.client.orchestration import get_client

    from ghvae.flows import deployments
    from ghvae.flows.upkeep import Upkeep

    url, url_file = os.environ["PREFECT_API_URL"], home / "serve.url"
    if not _is_reachable():
        fix = "Start it, or check PREFECT_API_URL." if shared else "See the log of `ghvae serve`."
        problem = f"No Prefect server answers at {without_secrets(url)}. {fix}"
        if url_file.exists():  # a restart, which nobody is watching
            _alert(home, settings, "serve", problem)
        raise GhvaeError(problem)
    name = deployments.shared_name(home) if shared else deployments.NAME
    # The schedules stay on while we are down, so the runs that were missed tell us to catch up.
    planned = deployments.deployments(home, settings, name)
    ids = {flow: deployment.apply() for flow, deployment in planned.items()}
    command = [sys.executable, "-P", "-m", "ghvae.server.worker"]
    command += [str(home), json.dumps(ids, default=str)]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with get_client(sync_client=True) as client:
        upkeep = Upkeep(client, ids)
        upkeep.catch_up(at_first_start=bool(settings.sources))
        write_atomically(url_file, url.encode())
        try:
            while True:
                _watch(subprocess.Popen(command), upkeep, home, settings)
        finally:
            with suppress(Exception):  # else the next start ends them
                upkeep.end_unfinished(on_purpose=True)


def _watch(worker: subprocess.Popen, upkeep: "Upkeep", home: Path, settings: Settings) -> None:
    """Until the worker ends, or its run is cancelled. A run is safe to kill at any moment."""
    from ghvae.flows.runs import record_failure

    try:
        while worker.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                worker.wait(UPKEEP_SECONDS)
            try:
                if worker.returncode and not upkeep.end_unfinished():  # else that run is told of
                    problem = f"The process for runs stopped with status {worker.returncode}."
                    _alert(home, settings, "serve", problem)
                    time.sleep(UPKEEP_SECONDS)
                upkeep.thin_out()
                failures = upkeep.failures()
                if upkeep.is_cancelling():  # first, since an alert waits for the home's lock
                    worker.kill()
                    worker.wait()
                for flow, problem in failures.items():
                    _alert(home, settings, flow, problem)
                    record_failure(Home(home), flow, problem, str(upkeep.latest.get(flow)))
            except Exception as error:  # mostly a server that is restarting
                log.warning("The runs could not be checked (%s).", type(error).__name__)
    finally:
        worker.kill()
        worker.wait()


def _alert(home: Path, settings: Settings, flow: str, problem: str) -> None:
    try:
        queue_failure(Home(home), settings, flow, problem)
        deliver_alerts(Home(home), settings)
    except GhvaeError as error:
        log.warning("%s", error)


def _is_reachable() -> bool:
    from prefect.client.orchestration import get_client

    deadline = time.monotonic() + CONNECT_SECONDS
    while time.monotonic() < deadline:
        try:
            with get_client(sync_client=True) as client:
                client.read_flows(limit=1)
            return True
        except Exception:  # refused, not authorised, or not Prefect at all
            time.sleep(1)
    return False


if __name__ == "__main__":
    _main()
