"""Log a training as an MLflow run, and register its model."""

from __future__ import annotations

import json
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from ghvae.tracking.database import reachable
from ghvae.tracking.flavor import save_model
from ghvae.tracking.registry import FINGERPRINT_TAG, ORDINAL_TAG, Registry
from ghvae.tracking.review import model_card, review_files
from ghvae.tracking.state import NAME

if TYPE_CHECKING:
    from ghvae.training.alarms import Comparison
    from ghvae.training.challenge import Challenge


@dataclass(frozen=True)
class Training:
    row: Mapping[str, Any]  # of `models`
    weights: bytes
    settings: ModelSettings
    # Absent for the first champion, and for one that is registered again from the home.
    challenge: Challenge | None = None
    segments: pl.DataFrame | None = None
    alarms: Comparison | None = None


def log_training(registry: Registry, training: Training) -> dict[str, Any]:
    """Return `registry_version` and `mlflow_run_id`. After a crash, it finds its earlier work."""
    row, client = training.row, registry.client
    key = {FINGERPRINT_TAG: row["fingerprint"], ORDINAL_TAG: str(row["model_version"])}
    through = row.get("trained_through")
    tags = key | {"verdict": row["verdict"], "trained_through": str(through or row["verdict"])}
    about = {
        "trained_through": through,
        "settings": training.settings,
        "fingerprint": row["fingerprint"],
        "alarms": training.alarms,
    }
    shipped = row["verdict"] == "pretrained"
    card = model_card(training.challenge, **about) if training.challenge or shipped else None
    files = review_files(training.challenge, **about) if training.challenge else {}

    with reachable():
        if not (version := registry.find(key)):
            _drop_unfinished(registry, key)
            notes = {"mlflow.note.content": card or row["reason"], "gate": row["reason"]}
            with tracked_run(registry, _name(row, row["model_version"]), tags | notes) as run_id:
                model = _log_model(registry, run_id, training, files)
                _log_numbers(registry, run_id, training)
            version = client.create_model_version(
                registry.name,
                model.artifact_location,
                run_id,
                tags,
                description=card or row["reason"],
                model_id=model.model_id,
            )
            if int(version.version) != row["model_version"]:
                client.update_run(run_id, name=_name(row, int(version.version)))
    return {"registry_version": int(version.version), "mlflow_run_id": version.run_id}


@contextmanager
def tracked_run(registry: Registry, name: str, tags: Mapping[str, str]) -> Iterator[str]:
    """A run's id. However the work ends, Ctrl-C included, the run is not left running."""
    client, tags = registry.client, {**tags, "mlflow.source.name": NAME}
    run_id = client.create_run(registry.experiment_id, tags=tags, run_name=name).info.run_id
    try:
        yield run_id
    except BaseException as error:
        with suppress(Exception):  # the first failure is the one to tell
            client.set_terminated(run_id, "FAILED" if isinstance(error, Exception) else "KILLED")
        raise
    client.set_terminated(run_id)


def _name(row: Mapping[str, Any], version: int) -> str:
    return f"v{version} {row['verdict']} {row.get('trained_through') or ''}".strip()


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


def _figures(training: Training) -> dict[str, float]:
    """Likelihoods are of one training's held-out days, so only the gains compare across runs."""
    ours, theirs = (training.row.get(f"{who}_likelihood") for who in ("heldout", "champion"))
    figures = {"heldout_likelihood": ours, "champion_likelihood": theirs}
    if ours is not None and theirs is not None:
        figures["gain_over_champion"] = ours - theirs
    if (result := training.challenge) and ours is not None:
        p_values = result.heldout_p_values
        figures |= {
            "gain_over_champion_error": result.gain_error,
            "gain_over_closed_form": ours - result.closed_form_likelihood,
            "heldout_share_below_0.05": sum(p < 0.05 for p in p_values) / len(p_values),
        }
    return {name: value for name, value in figures.items() if value is not None}


def _log_numbers(registry: Registry, run_id: str, training: Training) -> None:
    now = int(time.time() * 1000)
    params = msgspec.structs.asdict(training.settings)
    params |= {key: training.row.get(key) for key in ("trained_through", "fingerprint")}
    metrics = [Metric(name, value, now, 0) for name, value in _figures(training).items()]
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
