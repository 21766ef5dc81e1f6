"""Call a flow from the command line, on a running Prefect server or else an embedded one."""

import gc
import importlib
import logging
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ghvae import environment
from ghvae.errors import GhvaeError, TrackingError, without_secrets
from ghvae.terminal.output import plain

if TYPE_CHECKING:
    from ghvae.steps.run import Run
    from ghvae.store.home import Home

log = logging.getLogger(__name__)


def call_flow(name: str, path: Path, **parameters: Any) -> "Run":
    from ghvae.server import embedded
    from ghvae.store.home import Home

    home = Home(path)
    home.require_space()
    running = os.environ.get("PREFECT_API_URL") or environment.serving(path)
    # Locked first, so that two embedded servers never migrate one database.
    with home.locked():
        environment.prepare(path)
        # Failures reach the user as one message, and Prefect's page of the run has the rest.
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        os.environ.setdefault("PREFECT_LOGGING_INTERNAL_LEVEL", "CRITICAL")
        if not running:
            first = not Path(os.environ["PREFECT_HOME"], "prefect.db").exists()
            log.info("Starting Prefect%s.", " (slower the first time)" * first)
        url = os.environ["PREFECT_API_URL"] = running or embedded.start()
        with _loading():
            flow = getattr(importlib.import_module(f"ghvae.flows.{name}"), name)
            importlib.import_module("ghvae.steps.retrain.train")
            from ghvae.tracking.registry import create_store

            with suppress(TrackingError):  # the flow meets it again, and goes on without MLflow
                create_store(path)
        with _prefect_explained(home):
            _wait_for(url, embedded.STARTUP_SECONDS, is_ours=not running)
            return flow(str(path), **parameters)


def finish(run: "Run") -> None:
    """Print the summary and what to look at next. A source that failed makes the exit status 1."""
    from ghvae.steps.publish.summary import lines

    with run.home.reading() as db:
        statuses = dict(db.frame("select status, count(*) from drift_scores group by all").rows())
        posts = db.count("posts")
    order = ("drift", "warning", "stable", "warming_up", "sparse")
    days = ", ".join(f"{statuses[status]:,} {status}" for status in order if status in statuses)
    for line in lines(run):
        click.echo(plain(line))
    click.echo(f"Home     {posts:,} posts; days: {days or 'none has ended yet'}")
    if not statuses.keys() & {"drift", "warning", "stable"}:
        click.echo(
            "         No day has a p-value yet: a topic needs 7 earlier days in 28, each with "
            f"{run.settings.min_posts} posts that have sentiment."
        )
    home = f"--home {shlex.quote(str(run.home.path))}"
    if run.total.rejected:
        click.echo(f'Next     ghvae sql {home} "from rejected_rows"')
    click.echo(f'Next     ghvae sql {home} "select topic, summary from drift_events"')
    click.echo(f"Report   {run.home.path / 'report.html'}")
    if run.source_errors:
        raise GhvaeError(" ".join(run.source_errors))


@contextmanager
def _loading() -> Iterator[None]:
    """Imports make millions of objects and no garbage, so the collector may skip them for good."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _prefect_explained(home: "Home") -> Iterator[None]:
    import httpx

    try:
        yield
    except Exception as error:
        home.require_space()  # Prefect's database is on the same disk, and fails in its own words
        if not isinstance(error, httpx.HTTPError):
            raise
        raise GhvaeError(
            f"The Prefect server failed during the run ({type(error).__name__}). "
            "Run again: finished steps are kept."
        ) from None


def _wait_for(url: str, seconds: float, is_ours: bool) -> None:
    import httpx
    from prefect.client.orchestration import get_client

    try:
        if is_ours:
            httpx.get(f"{url}/health", timeout=seconds).raise_for_status()
            return
        with get_client(sync_client=True) as client:
            problem = client.api_healthcheck()
    except httpx.HTTPError:
        raise GhvaeError(
            "The embedded Prefect server did not start. Its database may be damaged: delete "
            f"{os.environ['PREFECT_HOME']}, which holds no post or score, and run again."
        ) from None
    if problem:
        raise GhvaeError(
            f"No Prefect server answers at {without_secrets(url)} ({type(problem).__name__}). "
            "Start it, or unset PREFECT_API_URL to use an embedded one."
        )
