"""Keep the home's champion and MLflow's alias `champion` in step."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ghvae.detection.mood import champions
from ghvae.detection.mood.champions import Row
from ghvae.errors import TrackingError
from ghvae.run import Run
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction
from ghvae.tracking.state import Tracked

if TYPE_CHECKING:
    from ghvae.tracking.registry import Registry

log = logging.getLogger(__name__)


def follow_alias(run: Run) -> None:
    """Register what MLflow lacks, and take a move of the alias `champion` as a rollback.

    While the two disagree, the home's state has a `champion_note` that says which version scores.
    """
    if run.flow not in ("ingest", "build"):  # these need no model, and so load no torch for one
        champions.add_first_champion(run)
    with run.home.reading() as db:
        stamp, tracked = _stamp(run, db), db.load(Tracked)
        if run.tracking_error or not db.count("models"):
            return
    note = tracked.champion_note
    if stamp is None or stamp != tracked.registry_seen:
        from ghvae.tracking.registry import Registry

        with or_without_mlflow(run):
            registry = Registry(run.home.path)
            with run.home.writing() as db:
                note = _follow(run, db, registry)
                db.save(db.load(Tracked), champion_note=note, registry_seen=stamp)
    if note and note not in run.notes:
        run.notes.append(note)
        log.warning("%s", note)


@contextmanager
def or_without_mlflow(run: Run) -> Iterator[None]:
    try:
        yield
    except TrackingError as error:
        run.tracking_error = f"{error} Scoring goes on with the last champion; training waits."
        log.warning("%s", run.tracking_error)


def _stamp(run: Run, db: Session) -> str | None:
    """What stays the same until someone changes the home's own registry or its models.

    It saves most runs the second that importing MLflow takes. A server has to be asked.
    """
    database = run.home.path.resolve() / "mlflow.db"
    elsewhere = os.environ.get("MLFLOW_TRACKING_URI") or os.environ.get("MLFLOW_REGISTRY_URI")
    if elsewhere or not database.exists():
        return None
    files = [file for file in (database, database.with_name("mlflow.db-wal")) if file.exists()]
    changes = [(file.stat().st_mtime_ns, file.stat().st_size) for file in files]
    return f"{database} {changes} {db.count('models')}"


def _follow(run: Run, db: Transaction, registry: Registry) -> str | None:
    """Returns what a person should know, if the alias cannot be honoured."""
    stored, tracked = champions.rows(db), db.load(Tracked)
    rows = _registered(run, registry, stored)
    champion, note = champions.champion(rows), None
    alias, ours = registry.champion(), champion["registry_version"]
    goes_on = f"Version {champion['model_version']} goes on scoring"
    # The alias is moved after the commit, so one that is where we last saw it is merely late.
    unmoved = alias in (None, ours, tracked.alias) or tracked.alias is None
    if unmoved and ours is None:
        note = f"{goes_on}, though it was deleted from MLflow. Put the alias champion on another."
    elif unmoved:
        if alias != ours:
            registry.set_champion(ours)
        db.save(tracked, alias=ours)
    elif chosen := next(
        (r for r in rows if r["registry_version"] == alias and _is_finite(r)), None
    ):
        rows = champions.with_champion(db, rows, chosen)
        db.save(tracked, alias=alias)
        run.notes.append(f"The alias champion was moved: version {alias} scores the days to come.")
    else:
        known = any(row["registry_version"] == alias for row in rows)
        fault = "diverged in training" if known else "is not this home's"
        note = f"{goes_on}: the alias champion names version {alias}, which {fault}."
    if rows != stored:
        db.upsert("models", rows)
    return note


def _registered(run: Run, registry: Registry, rows: list[Row]) -> list[Row]:
    """The rows with their versions in the registry, which may be new or may have been lost.

    A version whose training run is still there was deleted by a person, and stays deleted.
    """
    if registry.holds(champions.champion(rows)):
        return rows
    from ghvae.model import weights
    from ghvae.tracking.training import Training, log_training

    def registered(row: Row) -> Row:
        if registry.holds(row):
            return row
        if registry.has_run(row["mlflow_run_id"]):
            return row | {"registry_version": None}
        content = run.home.load_model(row["model_version"])
        training = Training(row, content, weights.from_bytes(content).settings)
        return row | log_training(registry, training)

    return [registered(row) for row in rows]


def _is_finite(row: Row) -> bool:
    return row["trained_through"] is None or row["heldout_likelihood"] is not None
