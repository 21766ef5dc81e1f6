"""The frame around every run: hold the home, then record, publish and tell."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ghvae.alerts.outbox import deliver_alerts, queue_alerts, queue_failure
from ghvae.config import Settings, load_settings
from ghvae.errors import AlreadyDone, GhvaeError, InputError, SettingsError, without_secrets
from ghvae.export.step import publish_copies
from ghvae.flows.pipeline import changing, update
from ghvae.report.step import write_report
from ghvae.run import Run
from ghvae.store import manifest, warehouse
from ghvae.store.home import Home


@contextmanager
def running(
    path: Path | str, flow: str, prefect_run_id: str | None = None, *, words: str | None = None
) -> Iterator[Run]:
    """A run that holds the home's lock. If it fails, that is recorded and nothing is published."""
    home = Home(path)
    try:
        settings = _settings(home)
    except SettingsError as error:
        if prefect_run_id:
            record_failure(home, flow, str(error), prefect_run_id)
        raise
    try:
        home.require_space()
        with home.working(words or flow):
            run = Run(home, settings, flow)
            run.prefect_run_id = prefect_run_id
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


@contextmanager
def command(path: Path | str, name: str, *arguments: str) -> Iterator[Run]:
    """A person's change to a home: committed with the results that follow, then published.

    If the same command was killed after its commit, it now finds nothing to change, and publishes.
    """
    words = shlex.join([*name.split(), *arguments])
    with running(path, name, words=words) as run:
        unpublished = manifest.load(run.home.path).unpublished
        try:
            with changing(run):
                yield run
        except InputError:
            if unpublished:
                update(run)
                publish(run)
            if unpublished != words:
                raise
            raise AlreadyDone(f"Finished `ghvae {words}`, which had been interrupted.") from None
        publish(run)


def record_failure(home: Home, flow: str, message: str, prefect_run_id: str) -> None:
    """List a run that could not list itself: it had no settings, or was killed."""
    with suppress(GhvaeError), home.locked():
        with home.reading() as db:
            if db.value("select count(*) from runs where prefect_run_id = ?", [prefect_run_id]):
                return
        run = Run(home, Settings(), flow)
        run.prefect_run_id = prefect_run_id
        run.record(without_secrets(message))


def publish(run: Run) -> None:
    home, settings = run.home, run.settings
    run.record()
    queue_alerts(home, settings)
    if run.problems:
        queue_failure(home, settings, run.flow, " ".join(run.problems))
    warehouse.publish(home)
    try:
        if run.flow not in ("build", "retrain"):  # they score nothing
            write_report(home, settings)
    finally:
        # An alert goes out after the tables that it points to, and `alerts` then shows it as sent.
        if deliver_alerts(home, settings):
            warehouse.publish(home)
        publish_copies(run)
    home.finish()


def _settings(home: Home) -> Settings:
    with suppress(SettingsError):
        return load_settings(home.path)
    home.upgrade()  # which takes out the settings of older releases
    return load_settings(home.path)


def _described(error: Exception) -> str:
    text = str(error) if isinstance(error, GhvaeError) else f"{type(error).__name__}: {error}"
    return without_secrets(text)
