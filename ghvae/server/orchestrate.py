"""Call a flow from the command line, on a running Prefect server or else an embedded one."""

import gc
import importlib
import logging
import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ghvae import environment
from ghvae.errors import GhvaeError, TrackingError, without_secrets
from ghvae.server import embedded
from ghvae.terminal.output import plain

if TYPE_CHECKING:
    from ghvae.run import Run
    from ghvae.store.home import Home

log = logging.getLogger(__name__)

FOR_SCORING = ("ghvae.detection.step", "ghvae.detection.mood.scoring")
FOR_TRAINING = (
    "ghvae.training.challenge",
    "ghvae.tracking.training",
    "ghvae.tracking.review_plots",
)


def call_flow(
    name: str, path: Path, check: Callable[[], None] = lambda: None, **parameters: Any
) -> "Run":
    """`check` may refuse the command while the server loads, before anything is written."""
    running = os.environ.get("PREFECT_API_URL") or environment.serving(path)
    environment.prepare(path)
    server = None if running else embedded.Server(path)
    if server:
        log.info("Starting Prefect.")
    else:
        click.echo(f"Prefect  {without_secrets(str(running))}")
    with ExitStack() as stack:
        try:
            check()
            from ghvae.store.home import Home

            home = Home(path)
            home.require_space()
            is_new = not home.exists()
            # Locked first, so that two embedded servers never migrate one database.
            stack.enter_context(home.locked())
        except BaseException:
            if server:
                server.stop()
            raise
        # Failures reach the user as one message, and Prefect's page of the run has the rest.
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        os.environ.setdefault("PREFECT_LOGGING_INTERNAL_LEVEL", "CRITICAL")
        os.environ |= server.open() if server else {"PREFECT_API_URL": str(running)}
        environment.sign_in(path)
        with _loading():
            flow = getattr(importlib.import_module(f"ghvae.flows.{name}"), name)
            if server and (is_new or name == "retrain" or parameters.get("paths")):
                _work_ahead(server, path, will_train=is_new or name == "retrain")
        with _prefect_explained(home):
            if server:
                server.wait()
            else:
                _require_answer(str(running))
            return flow(str(path), **parameters)


def _work_ahead(server: embedded.Server, path: Path, will_train: bool) -> None:
    """Spend the wait for the server on what the flow would otherwise load when it gets there.

    On two cores this takes up to 8 s off a first run, which is the CPU time of these imports.
    """
    for module in FOR_SCORING + (FOR_TRAINING if will_train else ()):
        if server.is_starting():
            importlib.import_module(module)
    if will_train and server.is_starting():
        from ghvae.tracking.database import prepare_store

        with suppress(TrackingError):  # the flow meets it again, and goes on without MLflow
            prepare_store(path)


def finish(run: "Run") -> None:
    """Print the summary and what to look at next. A source that failed makes the exit status 1."""
    from ghvae.status.summary import lines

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
    click.echo(f'Next     ghvae sql {home} "select event_id, topic, summary from drift_events"')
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


def _require_answer(url: str) -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        problem = client.api_healthcheck()
    if problem:
        raise GhvaeError(
            f"No Prefect server answers at {without_secrets(url)} ({type(problem).__name__}). "
            "Start it, or unset PREFECT_API_URL to use an embedded one."
        )
