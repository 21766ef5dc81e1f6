"""Score a whole history as a live monitor would have: each day by a model trained before it."""

from datetime import date, timedelta

import polars as pl

from ghvae.drift.mood.walk import InForce, walk
from ghvae.model.ghvae import GHVAE
from ghvae.model.settings import ModelSettings
from ghvae.training.challenge import challenge
from ghvae.training.schedule import doubling_days


def backfill(
    segments: pl.DataFrame,
    windows: pl.DataFrame,
    settings: ModelSettings,
    *,
    false_alarm_rate: float,
    min_posts: int,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the rows of drift_scores and drift_latents."""
    return walk(
        segments,
        windows,
        pl.DataFrame(),
        champions(segments, windows, settings),
        false_alarm_rate=false_alarm_rate,
        min_posts=min_posts,
    )


def champions(
    segments: pl.DataFrame, windows: pl.DataFrame, settings: ModelSettings
) -> list[InForce]:
    """The untrained model, then each challenger that won. Versions count as a new home's do."""
    models = [InForce(date.min, 1, GHVAE(settings))]
    if windows.is_empty():
        return models
    first, last = windows.select(first=pl.col("day").min(), last=pl.col("day").max()).row(0)
    version = 1
    for through in doubling_days(first, last - timedelta(1)):
        if result := challenge(segments, through, models[-1].model, settings):
            version += 1
            if result.promoted:
                models.append(InForce(through + timedelta(1), version, result.model))
    return models
