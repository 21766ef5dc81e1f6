"""The table `models`: which version scores which day."""

from __future__ import annotations

import hashlib
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl

from ghvae.model.settings import ModelSettings
from ghvae.steps.run import Run
from ghvae.store.home import Home
from ghvae.store.session import Session

# Functions import these when they need a model, so a run with no day to score skips torch.
if TYPE_CHECKING:
    from ghvae.drift.mood.walk import InForce
    from ghvae.model.ghvae import GHVAE

Row = dict[str, Any]

BEGINNING = date(1970, 1, 1)


def rows(db: Session) -> list[Row]:
    return db.rows("from models order by model_version")


def reigns(models: list[Row]) -> list[tuple[date, Row]]:
    """Each day on which a version took force, in order. The last one is the champion."""
    starts = [(day, model) for model in models for day in model["took_force_on"]]
    return sorted(starts, key=lambda start: start[0])


def load(home: Home, model: Row) -> GHVAE:
    from ghvae.model import weights

    return weights.from_bytes(home.load_model(model["model_version"]))


def in_force(home: Home, db: Session, since: date) -> list[InForce]:
    """The models that score the days from `since` on."""
    from ghvae.drift.mood.walk import InForce

    starts = reigns(rows(db))
    past = max(sum(day <= since for day, _ in starts) - 1, 0)
    return [
        InForce(day if at else date.min, model["model_version"], load(home, model))
        for at, (day, model) in enumerate(starts[past:])
    ]


def first_unscored_day(db: Session) -> date:
    scored = db.state.get("scored_through")
    return date.fromisoformat(scored) + timedelta(1) if scored else BEGINNING


def crowned(db: Session, models: list[Row], champion: Row) -> list[Row]:
    """The rows once `champion` takes over every day that is unscored and that it has not seen."""
    unseen = (
        champion["trained_through"] + timedelta(1) if champion["trained_through"] else BEGINNING
    )
    start = max(first_unscored_day(db), unseen)
    result = []
    for model in models:
        days = [day for day in model["took_force_on"] if day < start]
        days += [start] if model["model_version"] == champion["model_version"] else []
        result.append(model | {"took_force_on": days, "in_force_from": min(days, default=None)})
    return result


def fingerprint(segments: pl.DataFrame, settings: ModelSettings) -> str:
    digest = hashlib.sha256(msgspec.json.encode(settings))
    digest.update(segments.write_csv(float_precision=9).encode())
    return digest.hexdigest()[:16]


def add_untrained(run: Run) -> None:
    """Give a new home its first champion. It needs no MLflow, so scoring never waits for that."""
    with run.home.writing() as db:
        if db.count("models"):
            return
        from ghvae.model import weights
        from ghvae.model.ghvae import GHVAE

        run.home.save_model(1, weights.to_bytes(GHVAE(run.settings.model)))
        row = {
            "model_version": 1,
            "in_force_from": BEGINNING,
            "took_force_on": [BEGINNING],
            "verdict": "untrained",
            "reason": "The closed-form estimate, which scores until a training does better.",
            "fingerprint": fingerprint(pl.DataFrame(), run.settings.model),
        }
        db.upsert("models", [row])
