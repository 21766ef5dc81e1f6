"""Bring each `[[publish]]` copy up to date. One that fails is reported, and stops nothing."""

import importlib
import logging
import uuid
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from ghvae.alerts.outbox import queue_failure
from ghvae.errors import GhvaeError, without_secrets
from ghvae.export.publication import CopyError
from ghvae.export.settings import Destination
from ghvae.run import Run
from ghvae.store.catalog import TABLES
from ghvae.store.checksums import require_intact
from ghvae.store.schema import Table
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

ALERT_AFTER = timedelta(hours=23)  # so that a second daily run in a row tells someone
FAULT = "publish "  # starts a copy's key among the faults that `status` shows
_EXTRAS = {"postgresql": "postgres", "s3": "s3"}


def publish_copies(run: Run) -> None:
    home, wanted = run.home, run.settings.publish
    with home.writing() as db:
        if not wanted and "copies_failing_since" not in db.state:
            return
        # Committed before any copy has it.
        db.state.setdefault("home_id", uuid.uuid4().hex)
    with home.writing() as db:
        errors = {each.name: error for each in wanted if (error := _copy(db, each))}
        before = db.state.pop("copies_failing_since", {})
        since = {name: before.get(name, run.started_at.isoformat()) for name in errors}
        problems = {name: _problem(name, since[name], error) for name, error in errors.items()}
        faults = db.state.setdefault("faults", {})
        for name in before:
            faults.pop(FAULT + name, None)
        faults |= {FAULT + name: problem for name, problem in problems.items()}
        if since:
            db.state["copies_failing_since"] = since
    for name, problem in problems.items():
        log.warning("%s", problem)
        if run.started_at - datetime.fromisoformat(since[name]) > ALERT_AFTER:
            queue_failure(home, run.settings, "publish", problem)


def _copy(db: Transaction, destination: Destination) -> str | None:
    """Return None, or why it failed."""
    address = destination.address
    try:
        try:
            writer = importlib.import_module(f"ghvae.export.{address.kind}")
        except ModuleNotFoundError:
            extra = _EXTRAS[address.kind]
            raise CopyError(f"It needs an extra: in a clone, pip install '.[{extra}]'") from None
        writer.publish(destination, _Publication(db, destination.tables))
    except Exception as error:  # whatever it is, scores and alerts have been published
        text = str(error) if isinstance(error, GhvaeError) else f"{type(error).__name__}: {error}"
        return without_secrets(text)
    return None


def _problem(name: str, since: str, error: str) -> str:
    return (
        f"The copy at {name} has been behind since {datetime.fromisoformat(since):%Y-%m-%d %H:%M} "
        f"UTC, and each run tries again. {error.rstrip('.')}."
    )


class _Publication:
    def __init__(self, db: Transaction, names: Sequence[str]) -> None:
        self._db = db
        self.home_id: str = db.state["home_id"]
        self.tables: Sequence[Table] = [
            table for name, table in TABLES.items() if table.published and name in (names or TABLES)
        ]

    def files(self, table: Table) -> list[str]:
        return [Path(part.name).stem for part in self._db.parts(table.name)]

    def rows_of(self, table: Table, file: str | None) -> str:
        parts = [part for part in self._db.parts(table.name) if Path(part.name).stem == file]
        require_intact(self._db.folder, parts)
        return self._db.scan(table.name, parts)

    def rows_between(self, table: Table, first: date, last: date) -> str:
        rows = self._db.source(table.name, first, last)
        days = f" where day between '{first}' and '{last}'" if "day" in table.names else ""
        return f"(from {rows}{days})"

    def query(self, sql: str, params: Sequence[Any] = ()) -> Any:
        return self._db.connection.sql(sql, params=params or None)

    def draft(self, suffix: str) -> Path:
        return self._db.draft(suffix)
