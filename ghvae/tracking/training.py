"""Log a training as an MLflow run, and register its model."""

import json
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
from mlflow.entities import (
    Dataset,
    DatasetInput,
    InputTag,
    LoggedModel,
    LoggedModelOutput,
    Metric,
    Param,
)

from ghvae.model.settings import ModelSettings
from ghvae.tracking.flavor import save_model
from ghvae.tracking.registry import FINGERPRINT_TAG, NAME, ORDINAL_TAG, Registry, reachable
from ghvae.tracking.review import model_card, review_files
from ghvae.training.challenge import Challenge


@dataclass(frozen=True)
class Training:
    row: Mapping[str, Any]  # of `models`
    weights: bytes
    settings: ModelSettings
    # Absent for the untrained model, and for one that is registered again from the home.
    challenge: Challenge | None = None
    segments: pl.DataFrame | None = None


def log_training(registry: Registry, training: Training) -> dict[str, Any]:
    """Return `registry_version` and `mlflow_run_id`. After a crash, it finds its earlier work."""
    row, client = training.row, registry.client
    key = {FINGERPRINT_TAG: row["fingerprint"], ORDINAL_TAG: str(row["model_version"])}
    through = row.get("trained_through")
    tags = key | {"verdict": row["verdict"], "trained_through": str(through or "untrained")}
    about = {
        "trained_through": through,
        "settings": training.settings,
        "fingerprint": row["fingerprint"],
    }
    card = model_card(training.challenge, **about) if training.challenge or not through else None
    files = review_files(training.challenge, **about) if training.challenge else {}

    with reachable():
        if not (version := registry.find(key)):
            _drop_unfinished(registry, key)
            notes = {"mlflow.note.content": card or row["reason"], "gate": row["reason"]}
            run_id = client.create_run(
                registry.experiment_id,
                tags=tags | notes | {"mlflow.source.name": NAME},
                run_name=f"{row['verdict']} {through}" if through else "untrained",
            ).info.run_id
            model = _log_model(registry, run_id, training, files)
            _log_numbers(registry, run_id, training)
            client.set_terminated(run_id)
            version = client.create_model_version(
                NAME,
                model.artifact_location,
                run_id,
                tags,
                description=card or row["reason"],
                model_id=model.model_id,
            )
    return {"registry_version": int(version.version), "mlflow_run_id": version.run_id}


def _drop_unfinished(registry: Registry, key: Mapping[str, str]) -> None:
    same = " and ".join(f"tags.{name} = '{value}'" for name, value in key.items())
    for run in registry.client.search_runs([registry.experiment_id], same):
        registry.client.delete_run(run.info.run_id)


def _log_model(
    registry: Registry, run_id: str, training: Training, files: Mapping[str, bytes]
) -> LoggedModel:
    client = registry.client
    logged = client.create_logged_model(registry.experiment_id, NAME, run_id)
    model_id = logged.model_id
    with tempfile.TemporaryDirectory() as folder:
        model = save_model(Path(folder), training.weights, run_id, model_id)
        client.log_model_artifacts(model_id, str(model))
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
            client.log_artifact(run_id, str(Path(folder, name)))
    client.finalize_logged_model(model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(model_id, step=0)])
    return logged


def _log_numbers(registry: Registry, run_id: str, training: Training) -> None:
    now = int(time.time() * 1000)
    params = msgspec.structs.asdict(training.settings)
    params |= {key: training.row.get(key) for key in ("trained_through", "fingerprint")}
    metrics = [
        Metric(name, training.row[name], now, 0)
        for name in ("heldout_likelihood", "champion_likelihood")
        if training.row.get(name) is not None
    ]
    if result := training.challenge:
        params |= {"heldout_from": result.heldout_from, "n_windows": result.n_windows}
        for name, points in result.curves.items():
            metrics += [Metric(name, value, now, step) for step, value in points]
    registry.client.log_batch(run_id, metrics, [Param(k, str(v)) for k, v in params.items()])
    if (segments := training.segments) is not None:
        days = {"first_day": str(segments["day"].min()), "last_day": str(segments["day"].max())}
        types = {pl.String: "string", pl.Date: "datetime", pl.Int64: "long", pl.Boolean: "boolean"}
        columns = [
            {"name": name, "type": types.get(kind.base_type(), "double"), "required": True}
            for name, kind in segments.schema.items()
        ]
        size = {"num_rows": len(segments), "topics": segments["topic"].n_unique()}
        dataset = Dataset(
            name="segments",
            digest=training.row["fingerprint"],
            source_type="code",
            source=json.dumps({"tags": {"table": "segments", **days}}),
            schema=json.dumps({"mlflow_colspec": columns}),
            profile=json.dumps(size | days),
        )
        purpose = InputTag("mlflow.data.context", "training")
        registry.client.log_inputs(run_id, [DatasetInput(dataset, [purpose])])
