import math

import polars as pl
import pytest
from msgspec.structs import replace

from ghvae.model.ghvae import GHVAE
from ghvae.model.settings import ModelSettings
from ghvae.model.weights import to_bytes
from ghvae.training import challenge as challenge_module
from ghvae.training.backfill import backfill
from ghvae.training.challenge import challenge
from ghvae.training.schedule import doubling_days
from tests.drift.mood.scoring import many
from tests.drift.mood.streams import Recipe, on, tables

SETTINGS, QUICK = ModelSettings(steps=40), ModelSettings(steps=3)
UNTRAINED = GHVAE(SETTINGS)
# Moods that last longer than the closed form expects leave something to learn.
PERSISTENT = Recipe(2000, days=60, persistence=0.85)


@pytest.fixture(scope="module")
def segments():
    return tables(many(40, PERSISTENT))[0]


@pytest.fixture(scope="module")
def trained(segments):
    return challenge(segments, on(59), UNTRAINED, SETTINGS)


def test_training_improves_the_heldout_likelihood(trained):
    assert trained.promoted and "No worse" in trained.reason
    assert trained.heldout_likelihood > trained.champion_likelihood + 0.02
    assert on(45) < trained.heldout_from < on(55)
    assert 0.4 < sum(trained.heldout_p_values) / len(trained.heldout_p_values) < 0.6
    assert sum(trained.example.weights) == pytest.approx(1)
    assert len(trained.example.weights) == len(trained.example.days_before)


def test_a_worse_challenger_is_not_promoted(segments, trained):
    result = challenge(segments, on(59), trained.model, replace(QUICK, learning_rate=1e-6))
    assert not result.promoted and "Worse" in result.reason
    assert result.champion_likelihood == trained.heldout_likelihood


def test_heldout_days_and_later_ones_do_not_shape_the_model(segments):
    plain = challenge(segments, on(30), UNTRAINED, QUICK)
    nudge = pl.when(pl.col("day") >= on(30)).then(1.001).otherwise(1)
    other = challenge(
        segments.with_columns(pl.col("sum_polarity") * nudge), on(30), UNTRAINED, QUICK
    )
    assert to_bytes(other.model) == to_bytes(plain.model)
    assert other.heldout_likelihood != plain.heldout_likelihood


@pytest.mark.parametrize("rate", [1e3, 1e30, 1e300])
def test_a_diverging_training_is_not_promoted(segments, rate):
    result = challenge(segments, on(20), UNTRAINED, ModelSettings(steps=6, learning_rate=rate))
    assert not result.promoted
    assert rate < 1e30 or ("diverged" in result.reason and math.isnan(result.heldout_likelihood))
    assert all(math.isfinite(value) for curve in result.curves.values() for _, value in curve)


def test_too_little_data_is_no_challenge(segments):
    one = segments.filter(topic=segments["topic"][0])
    for few, day in ((segments.clear(), 59), (segments, 6), (segments, 7), (one, 20)):
        assert challenge(few, on(day), UNTRAINED, QUICK) is None
    assert challenge(one, on(40), UNTRAINED, QUICK) is not None


def test_many_topics_are_sampled(segments, monkeypatch):
    monkeypatch.setattr(challenge_module, "MOST_SEGMENTS", 200)
    assert 50 < challenge(segments, on(29), UNTRAINED, QUICK).n_windows < 200


def test_trainings_come_whenever_the_history_has_doubled():
    assert doubling_days(on(0), on(26)) == []
    assert doubling_days(on(0), on(111)) == [on(27), on(55), on(111)]


def test_a_backfill_scores_each_day_with_a_model_trained_before_it():
    segments, days = tables(many(30, Recipe(2000, days=45, persistence=0.85)))
    options = {"false_alarm_rate": 0.005, "min_posts": 5}
    settings = ModelSettings(steps=12)
    whole, _ = backfill(segments, days, settings, **options)
    early = pl.col("day") <= on(35)
    cut, _ = backfill(segments.filter(early), days.filter(early), settings, **options)
    assert cut.equals(whole.filter(early))
    assert whole.filter(model_version=2)["day"].min() == on(28)
