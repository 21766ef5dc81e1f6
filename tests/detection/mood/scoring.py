"""Score simulated streams."""

from datetime import date

import numpy as np
import polars as pl

from ghvae.detection.mood.scoring import InForce, score_moods
from ghvae.model import weights
from ghvae.model.settings import ModelSettings
from tests.detection.mood.streams import simulate, tables

RATE = 0.005
PRETRAINED = [InForce(date.min, 1, weights.pretrained(ModelSettings()))]


def score_tables(
    segments, days, earlier=None, models=PRETRAINED, rate=RATE, min_posts=5, **options
):
    earlier = pl.DataFrame() if earlier is None else earlier
    return score_moods(
        segments, days, earlier, models, false_alarm_rate=rate, min_posts=min_posts, **options
    )


def scored(streams, **options):
    return score_tables(*tables(streams), **options)[0]


def many(count, recipe, *change, **options):
    rng = np.random.default_rng(0)
    return [simulate(rng, recipe, *change, **options) for _ in range(count)]
