"""Train challengers when they are due, and keep the home and MLflow's registry in step."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta

from ghvae.errors import TrackingError
from ghvae.model import weights
from ghvae.progress import progress
from ghvae.steps.retrain import versions
from ghvae.steps.retrain.versions import Row
from ghvae.steps.run import Run
from ghvae.tracking.registry import Registry
from ghvae.tracking.training import Training, log_training
from ghvae.training.challenge import challenge
from ghvae.training.schedule import HISTORY_DAYS, doubling_days

log = logging.getLogger(__name__)


def follow_alias(run: Run) -> None:
    """Register what MLflow lacks, and take a move of the alias `champion` as a rollback."""
    versions.add_untrained(run)
    if run.tracking_error:
        return
    with _or_without_mlflow(run), run.home.writing() as db:
        registry = Registry(run.home.path)
        stored = versions.rows(db)
        rows = _registered(run, registry, stored)
        champion = versions.reigns(rows)[-1][1]
        alias, ours = registry.champion(), champion["registry_version"]
        # The alias is moved after the commit, so one that is where we last saw it is merely late.
        if alias in (None, db.state.get("alias")) or "alias" not in db.state:
            if alias != ours:
                registry.crown(ours)
            db.state["alias"] = ours
        elif alias == ours:
            db.state["alias"] = ours
        elif chosen := _usable(rows, alias):
            rows = versions.crowned(db, rows, chosen)
            db.state["alias"] = alias
            log.info("The alias champion was moved: version %s scores the days to come.", alias)
        else:
            log.warning(
                "The alias champion names version %s, which diverged or is not this home's. "
                "Version %s goes on scoring.",
                *(alias, ours),
            )
        if rows != stored:
            db.upsert("models", rows)


def due_trainings(run: Run, when: str) -> list[date]:
    """The last day that each training sees.

    `catch-up` trains where the history doubled, among the days still to score. `due` adds one at
    the end after `retrain_after_days` of new data, `new-data` after any, and `now` in any case.
    """
    with run.home.reading() as db:
        ((first, last),) = db.frame("select min(first_day), max(built_through) from topics").rows()
        trained = db.value("select max(trained_through) from models") or date.min
        unscored = versions.first_unscored_day(db)
    if last is None:
        return []
    days = [day for day in doubling_days(first, last) if day > trained and day >= unscored]
    age = (last - max([trained, *days])).days
    wait = {"now": -math.inf, "new-data": 1, "due": run.settings.retrain_after_days}
    due = age >= wait.get(when, math.inf)
    return days + [last] * (due and last not in days)


def train(run: Run, through: date) -> None:
    """Train one challenger on the days up to `through`, if they are enough."""
    if run.tracking_error:
        return
    settings = run.settings.model
    with run.home.reading() as db:
        rows = versions.rows(db)
        first = through - timedelta(HISTORY_DAYS - 1)
        segments = db.frame(
            f"from {db.source('segments', first, through)} "
            "where day between ? and ? order by day, topic",
            [first, through],
        )
    champion = versions.load(run.home, versions.reigns(rows)[-1][1])
    with progress(f"Training through {through}", settings.steps) as advance:
        result = challenge(segments, through, champion, settings, on_step=advance)
    if result is None:
        return
    if not math.isfinite(result.heldout_likelihood):
        log.warning("%s The champion stays.", result.reason)
    row: Row = {
        "model_version": rows[-1]["model_version"] + 1,
        "trained_through": through,
        "took_force_on": [],
        "verdict": "promoted" if result.promoted else "rejected",
        "reason": result.reason,
        "heldout_likelihood": _finite(result.heldout_likelihood),
        "champion_likelihood": _finite(result.champion_likelihood),
        "fingerprint": versions.fingerprint(segments, settings),
    }
    content = weights.to_bytes(result.model)
    with _or_without_mlflow(run):
        training = Training(row, content, settings, result, segments)
        row |= log_training(Registry(run.home.path), training)
        row["model_version"] = max(row["model_version"], row["registry_version"])
        with run.home.writing() as db:
            run.home.save_model(row["model_version"], content)
            db.upsert(
                "models", versions.crowned(db, [*rows, row], row) if result.promoted else [row]
            )
        run.trainings.append(row)
    follow_alias(run)


def _registered(run: Run, registry: Registry, rows: list[Row]) -> list[Row]:
    """The rows with their versions in the registry, which may be new or may have been lost."""
    if registry.holds(versions.reigns(rows)[-1][1]):
        return rows
    result = []
    for row in rows:
        content = run.home.load_model(row["model_version"])
        training = Training(row, content, weights.from_bytes(content).settings)
        result.append(row if registry.holds(row) else row | log_training(registry, training))
    return result


def _usable(rows: list[Row], version: int | None) -> Row | None:
    for row in rows:
        finite = row["verdict"] == "untrained" or row["heldout_likelihood"] is not None
        if row["registry_version"] == version and finite:
            return row
    return None


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


@contextmanager
def _or_without_mlflow(run: Run) -> Iterator[None]:
    try:
        yield
    except TrackingError as error:
        run.tracking_error = f"{error} Scoring goes on with the last champion; training waits."
        log.warning("%s", run.tracking_error)
