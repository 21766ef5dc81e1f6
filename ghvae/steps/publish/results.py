"""The frame around every run: hold the home, then record, publish and tell."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ghvae.config import load_settings
from ghvae.errors import GhvaeError, InputError, without_secrets
from ghvae.steps.publish.outbox import deliver_alerts, queue_alerts, queue_failure
from ghvae.steps.publish.report import write_report
from ghvae.steps.run import Run
from ghvae.store import warehouse
from ghvae.store.home import Home

log = logging.getLogger(__name__)


@contextmanager
def running(path: Path | str, flow: str) -> Iterator[Run]:
    """A run that holds the home's lock. If it fails, that is recorded and nothing is published."""
    home = Home(path)
    settings = load_settings(home.path)
    try:
        home.require_space()
        with home.locked():
            run = Run(home, settings, flow)
            try:
                yield run
            except InputError:
                raise  # the user is at the keyboard, and the home stays as it was
            except Exception as error:
                with suppress(Exception):
                    run.record(_described(error))
                raise
    except InputError:
        raise
    except Exception as error:
        with suppress(Exception):  # the first failure is the one to report
            queue_failure(home, settings, flow, _described(error))
            deliver_alerts(home, settings)
        raise


def publish(run: Run) -> None:
    home, settings = run.home, run.settings
    run.record()
    queue_alerts(home, settings)
    if run.problems:
        queue_failure(home, settings, run.flow, " ".join(run.problems))
    warehouse.publish(home)
    try:
        if run.flow in ("daily", "score", "rescore", "forget"):
            write_report(home, settings)
    finally:
        # An alert goes out after the tables that it points to, and `alerts` then shows it as sent.
        if deliver_alerts(home, settings):
            warehouse.publish(home)


def _described(error: Exception) -> str:
    text = str(error) if isinstance(error, GhvaeError) else f"{type(error).__name__}: {error}"
    return without_secrets(text)
