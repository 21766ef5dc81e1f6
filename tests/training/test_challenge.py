import copy
import math

import polars as pl
import pytest
import torch
from msgspec.structs import replace

from ghvae.model.arrays import day_number
from ghvae.model.ghvae import GHVAE
from ghvae.model.settings import ModelSettings
from ghvae.model.weights import from_bytes, to_bytes
from ghvae.training import challenge as gate
from ghvae.training import examples
from ghvae.training.schedule import is_due
from tests.detection.mood.scoring import many
from tests.detection.mood.streams import Recipe, on, tables, windows_of

SETTINGS, QUICK = ModelSettings(steps=40), ModelSettings(steps=3)
UNTRAINED = GHVAE(SETTINGS)
# Moods that last longer than the closed form expects leave something to learn.
PERSISTENT = Recipe(2000, days=60, persistence=0.85)


def challenge(segments, *arguments, **marks):
    days = examples.HomeDays(segments, windows_of(segments, segments), 5, **marks)
    return gate.challenge(days, *arguments)


@pytest.fixture(scope="module")
def segments():
    return tables(many(30, PERSISTENT))[0]


@pytest.fixture(scope="module")
def trained(segments):
    return challenge(segments, on(59), UNTRAINED, SETTINGS)


def test_training_improves_the_heldout_likelihood(trained):
    assert trained.promoted and "Better than" in trained.reason
    assert trained.heldout_likelihood > trained.champion_likelihood + 0.02
    assert trained.closed_form_likelihood == trained.champion_likelihood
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
    monkeypatch.setattr(examples, "MOST_SEGMENTS", 200)
    assert 50 < challenge(segments, on(29), UNTRAINED, QUICK).n_windows < 200


def test_known_days_and_real_incidents_are_not_trained_on(segments):
    marked = segments.filter(pl.col("day").is_between(on(10), on(12))).select("topic", "day")
    marked = marked.with_columns(learn=False, alert=True)
    homes = (
        examples.HomeDays(segments, windows_of(segments, segments), 5, days)
        for days in (None, marked)
    )
    plain, fewer = (set(examples.examples(home, on(25), UNTRAINED, []).days) for home in homes)
    assert plain - fewer == {day_number(on(day)) for day in (10, 11, 12)}


@pytest.mark.parametrize(
    ("challenger", "closed_form", "error", "winner"),
    [
        (0.05, -0.1, 0.02, "challenger"),
        (0.01, -0.1, 0.02, "champion"),
        (0, -0.1, 0, "champion"),
        (0.00004, -0.1, 0.00001, "champion"),
        (-0.05, -0.1, 0.02, "champion"),
        (0.05, 0.16, 0.02, "closed form"),
        (-0.05, 0.11, 0.02, "closed form"),
        (0, 0.01, 0.02, "champion"),
        (0.15, 0.1, 0.02, "challenger"),
    ],
)
def test_the_gate(challenger, closed_form, error, winner):
    """The figures are gains over the champion on 100 segments, each with this standard error."""
    champion, noise = torch.linspace(1, 3, 100), torch.tensor([-10.0, 10.0] * 50) * error
    found, _ = gate.gate(champion + challenger + noise, champion, champion + closed_form + noise)
    assert found == winner


def test_a_challenger_that_loses_to_the_closed_form_is_never_promoted():
    champion, noise = torch.zeros(100), torch.tensor([-3.0, 3.0] * 50)
    winner, reason = gate.gate(champion + 0.05, champion, champion + 0.16 + noise)
    assert winner == "champion" and "worse than the closed form" in reason


def test_the_closed_form_replaces_a_champion_that_loses_to_it(segments, monkeypatch):
    poor = GHVAE(QUICK)
    with torch.no_grad():
        for parameter in poor.parameters():
            parameter += 0.1
    monkeypatch.setattr(gate.weights, "pretrained", lambda _: copy.deepcopy(poor))
    result = challenge(segments, on(30), poor, QUICK)
    assert result.promoted and result.is_closed_form and "takes its place" in result.reason
    assert result.heldout_likelihood == result.closed_form_likelihood > result.champion_likelihood
    again = challenge(segments, on(30), from_bytes(to_bytes(result.model)), QUICK)
    assert not again.promoted and again.champion_likelihood == again.closed_form_likelihood


@pytest.mark.parametrize(
    ("when", "last", "trained", "due"),
    [
        ("catch-up", 26, None, False),
        ("catch-up", 27, None, True),
        ("catch-up", 400, 27, False),
        ("due", 33, 27, False),
        ("due", 34, 27, True),
        ("new-data", 27, 27, False),
        ("new-data", 28, 27, True),
        ("now", 27, 27, True),
    ],
)
def test_when_a_training_is_due(when, last, trained, due):
    assert is_due(when, on(0), on(last), trained and on(trained), 7) == due
