"""Log the training of an own scorer as an MLflow run, in an experiment of its own."""

import logging
import time
from pathlib import Path

from mlflow.entities import Metric, Param

from ghvae.errors import TrackingError
from ghvae.sentiment.own.step import Training
from ghvae.store.home import Home
from ghvae.tracking.database import reachable
from ghvae.tracking.registry import Registry

log = logging.getLogger(__name__)

EXPERIMENT = "ghvae-scorers"


def log_scorer_training(home: Home, training: Training) -> None:
    try:
        with home.locked():
            _log(home.path, training)
    except TrackingError as error:
        log.warning("The scorer is kept, but its training is not tracked. %s", error)


def _log(home: Path, training: Training) -> None:
    scoring, held_out, current = training.own.scoring, training.own.accuracy, training.current
    registry = Registry(home)
    client, now = registry.client, int(time.time() * 1000)
    metrics = {
        "macro_recall": held_out.macro_recall,
        "sign_recall": held_out.sign_recall,
        "current_scorer_macro_recall": current.accuracy.macro_recall if current else None,
    }
    with reachable():
        tags = {"scorer": scoring.name, "scorer_version": scoring.version}
        run = client.create_run(_experiment(registry), tags=tags, run_name=str(scoring)).info.run_id
        status = "FAILED"
        try:
            client.log_batch(
                run,
                [Metric(key, value, now, 0) for key, value in metrics.items() if value is not None],
                [Param(key, str(value)) for key, value in training.params.items()],
            )
            client.log_dict(run, held_out.confusion, "confusion.json")
            client.log_artifact(run, str(training.file))
            status = "FINISHED"
        finally:
            client.set_terminated(run, status)


def _experiment(registry: Registry) -> str:
    client = registry.client
    if found := client.get_experiment_by_name(EXPERIMENT):
        if found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        return found.experiment_id
    # Beside the drift model's artifacts, which follow a home that is moved.
    artifacts = client.get_experiment(registry.experiment_id).artifact_location
    tags = {"mlflow.experimentKind": "custom_model_development"}
    return client.create_experiment(EXPERIMENT, f"{artifacts}/scorers", tags)
