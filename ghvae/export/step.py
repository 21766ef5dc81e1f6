"""Bring each `[[publish]]` copy up to date. One that fails is reported, and stops nothing."""

import importlib
import logging
import uuid
from datetime import timedelta

from ghvae.alerts.outbox import queue_failure
from ghvae.errors import GhvaeError, without_secrets
from ghvae.export.publication import CopyError, Publication
from ghvae.export.settings import Destination
from ghvae.export.state import Copies, Failure
from ghvae.run import Run
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

ALERT_AFTER = timedelta(hours=23)  # so that a second daily run in a row tells someone
_EXTRAS = {"postgresql": "postgres", "s3": "s3"}


def publish_copies(run: Run) -> None:
    home, wanted = run.home, run.settings.publish
    with home.writing() as db:
        copies = db.load(Copies)
        if not wanted and not copies.failing_copies:
            return
        # Committed before any copy has it.
        db.save(copies, home_id=copies.home_id or uuid.uuid4().hex)
    with home.writing() as db:
        home.require_intact()
        since = {failure.name: failure.since for failure in copies.failing_copies}
        failures = [
            Failure(each.name, since.get(each.name, run.started_at), error)
            for each in wanted
            if (error := _copy(db, each))
        ]
        db.save(db.load(Copies), failing_copies=failures)
    for failure in failures:
        log.warning("%s", failure)
        if run.started_at - failure.since > ALERT_AFTER:
            queue_failure(home, run.settings, "publish", str(failure))


def _copy(db: Transaction, destination: Destination) -> str | None:
    """Return None, or why it failed."""
    address = destination.address
    try:
        try:
            writer = importlib.import_module(f"ghvae.export.{address.kind}")
        except ModuleNotFoundError:
            extra = _EXTRAS[address.kind]
            raise CopyError(f"It needs an extra: in a clone, pip install '.[{extra}]'") from None
        writer.publish(destination, Publication(db, destination.copied))
    except Exception as error:  # whatever it is, scores and alerts have been published
        text = str(error) if isinstance(error, GhvaeError) else f"{type(error).__name__}: {error}"
        return without_secrets(text)
    return None
