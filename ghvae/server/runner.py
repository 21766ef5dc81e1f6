"""The child of `serve` that registers the deployments and starts their runs."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path

import click

from ghvae.config import Settings, load_settings
from ghvae.errors import GhvaeError, SettingsError, TrackingError, without_secrets
from ghvae.terminal.options import home_option

CONNECT_SECONDS = 30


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
    import asyncio

    from ghvae.flows import deployments
    from ghvae.store.files import write_atomically

    url, url_file = os.environ["PREFECT_API_URL"], home / "serve.url"
    if not _is_reachable():
        fix = "Start it, or check PREFECT_API_URL." if shared else "See the log of `ghvae serve`."
        problem = f"No Prefect server answers at {without_secrets(url)}. {fix}"
        if url_file.exists():  # a restart, which nobody is watching
            deployments.alert(home, settings, "serve", problem)
        raise GhvaeError(problem)
    name = deployments.shared_name(home) if shared else deployments.NAME
    asyncio.run(
        deployments.run(home, settings, name, lambda: write_atomically(url_file, url.encode()))
    )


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
