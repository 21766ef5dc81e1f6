"""Train a challenger when one is due."""

import logging
import math
from datetime import date, timedelta

from ghvae.detection.mood import champions
from ghvae.detection.mood.champions import Row
from ghvae.progress import progress
from ghvae.run import Run
from ghvae.tracking.alias import follow_alias, or_without_mlflow
from ghvae.training.schedule import HISTORY_DAYS, early_training, is_due

log = logging.getLogger(__name__)

_USABLE = "select day, count(*) as n from segments where usable group by day"


def due_trainings(run: Run, when: str) -> list[date]:
    """The last day that each training which is due would see. A large backfill has two."""
    with run.home.reading() as db:
        ((first, last),) = db.frame("select min(first_day), max(built_through) from topics").rows()
        trained = db.value("select max(trained_through) from models")
        if last is None or not is_due(when, first, last, trained, run.settings.retrain_after_days):
            return []
        early = None if trained else early_training(db.frame(_USABLE))
        if early and champions.first_unscored_day(db) <= early < last:
            return [early, last]
    return [last]


def train(run: Run, through: date) -> None:
    """Train one challenger on the days up to `through`, if they are enough."""
    if run.tracking_error:
        return
    # Only a run that trains pays for importing torch and MLflow.
    from ghvae.model import weights
    from ghvae.tracking.registry import Registry
    from ghvae.tracking.training import Training, log_training
    from ghvae.training.alarms import compare_alarms
    from ghvae.training.challenge import challenge
    from ghvae.training.examples import HomeDays

    settings = run.settings.model
    with run.home.reading() as db:
        rows = champions.rows(db)
        first = through - timedelta(HISTORY_DAYS - 1)
        segments, windows, marked_days = (
            db.frame(
                f"from {db.source(table, first, through)} "
                "where day between ? and ? order by day, topic",
                [first, through],
            )
            for table in ("segments", "windows", "marked_days")
        )
        marks = db.frame("from marks")
    days = HomeDays(segments, windows, run.settings.min_posts, marked_days, run.settings.holidays)
    champion = champions.load(run.home, champions.champion(rows))
    with progress(f"Training through {through}", settings.steps) as advance:
        result = challenge(days, through, champion, settings, on_step=advance)
    if result is None:
        return
    alarms, rate = None, run.settings.false_alarm_rate
    if math.isfinite(result.heldout_likelihood):
        alarms = compare_alarms(days, through, champion, result.model, marks, rate)
    else:
        log.warning("%s The champion stays.", result.reason)
    row: Row = {
        "model_version": rows[-1]["model_version"] + 1,
        "trained_through": through,
        "took_force_on": [],
        "verdict": "promoted" if result.promoted else "rejected",
        "reason": result.reason,
        "heldout_likelihood": _finite(result.heldout_likelihood),
        "champion_likelihood": _finite(result.champion_likelihood),
        "fingerprint": champions.fingerprint(segments, settings),
    }
    content = weights.to_bytes(result.model)
    with or_without_mlflow(run):
        training = Training(row, content, settings, result, segments, alarms)
        row |= log_training(Registry(run.home.path), training)
        row["model_version"] = max(row["model_version"], row["registry_version"])
        with run.home.writing() as db:
            run.home.save_model(row["model_version"], content)
            db.upsert(
                "models",
                champions.with_champion(db, [*rows, row], row) if result.promoted else [row],
            )
        run.trainings.append(row)
    follow_alias(run)


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
