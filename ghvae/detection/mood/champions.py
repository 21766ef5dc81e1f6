"""The table `models`: which version scores which day."""

from __future__ import annotations

import hashlib
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl

from ghvae.model.settings import ModelSettings
from ghvae.run import Run
from ghvae.store.home import Home
from ghvae.store.session import Session

# Functions import these when they need a model, so a run with no day to score skips torch.
if TYPE_CHECKING:
    from ghvae.detection.mood.scoring import InForce
    from ghvae.model.ghvae import GHVAE

Row = dict[str, Any]

BEGINNING = date(1970, 1, 1)


class ScoredThrough(msgspec.Struct, frozen=True):
    scored_through: date | None = None  # the latest day of any topic


def rows(db: Session) -> list[Row]:
    return db.rows("from models order by model_version")


def _starts(models: list[Row]) -> list[tuple[date, Row]]:
    """Each day on which a version took force, in order."""
    starts = [(day, model) for model in models for day in model["took_force_on"]]
    return sorted(starts, key=lambda start: start[0])


def champion(models: list[Row]) -> Row:
    return _starts(models)[-1][1]


def load(home: Home, model: Row) -> GHVAE:
    from ghvae.model import weights

    return weights.from_bytes(home.load_model(model["model_version"]))


def in_force(home: Home, db: Session, since: date) -> list[InForce]:
    """The models that score the days from `since` on."""
    from ghvae.detection.mood.scoring import InForce

    starts = _starts(rows(db))
    past = max(sum(day <= since for day, _ in starts) - 1, 0)
    return [
        InForce(day if at else date.min, model["model_version"], load(home, model))
        for at, (day, model) in enumerate(starts[past:])
    ]


def first_unscored_day(db: Session) -> date:
    scored = db.load(ScoredThrough).scored_through
    return scored + timedelta(1) if scored else BEGINNING


def with_champion(db: Session, models: list[Row], champion: Row) -> list[Row]:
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


def add_first_champion(run: Run, model: GHVAE | None = None) -> None:
    """Give a new home the pretrained model, or this one. Scoring never waits for MLflow."""
    with run.home.writing() as db:
        if db.count("models"):
            return
        from ghvae.model import weights

        origin = "The shipped model, pretrained on simulated streams"
        content = weights.to_bytes(model or weights.pretrained(run.settings.model))
        run.home.save_model(1, content)
        row = {
            "model_version": 1,
            "in_force_from": BEGINNING,
            "took_force_on": [BEGINNING],
            "verdict": "pretrained",
            "reason": f"{'A given model' if model else origin}. It scores until one does better.",
            "fingerprint": hashlib.sha256(content).hexdigest()[:16],
        }
        db.upsert("models", [row])
