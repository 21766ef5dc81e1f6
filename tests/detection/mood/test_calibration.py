"""p-values mean what they say, on streams without a change."""

import numpy as np
import polars as pl
import pytest
import torch
from scipy.special import ndtr

from ghvae.detection.mood.calibration import p_value, raw_p_value, shape_variance
from ghvae.detection.mood.close_calls import MOST, PLAIN, CloseCalls
from ghvae.model.shapes import CORRECTIONS, SPAN, Surprises, weigh
from tests.detection.mood.scoring import RATE, many, scored
from tests.detection.mood.streams import Recipe, Stream, p_values

DAYS = 110
QUIET = {
    "20 labels a day": Recipe(20, "labels", DAYS),
    "200,000 posts a day": Recipe(200_000, days=DAYS),
    "two labels": Recipe(100, "two labels", DAYS),
    "rare labels": Recipe(20, "rare labels", DAYS),
    "a weekend of Friday and Saturday": Recipe(2000, days=DAYS, rhythm=(0, 0, 0, 0, 0.5, 0.5, 0)),
    "seven different days": Recipe(2000, days=DAYS, rhythm=(0.3, -0.2, 0, 0.5, -0.4, 0.1, -0.1)),
    "gaps and surges": Recipe(50, days=DAYS, gaps=0.3, surges=0.05, volume_spread=0.8),
    "persistent moods": Recipe(2000, days=DAYS, persistence=0.7),
}


@pytest.mark.parametrize("name", QUIET)
def test_quiet_streams_are_flagged_at_about_the_rate_asked_for(name):
    scores = scored(many(48, QUIET[name]))
    p = p_values(scores)[:, 28:]
    p = p[~np.isnan(p)]
    assert (p < RATE).mean() < 2.5 * RATE
    # Most days lack the rare label, so their p-values bunch near 1, as a discrete test's do.
    least = (0.015, 0.3) if name == "rare labels" else (0.02, 0.35)
    assert least[0] < (p < 0.05).mean() < 0.08
    assert least[1] < (p < 0.5).mean() < 0.58
    inside = pl.col("mean_sentiment").is_between("expected_low", "expected_high")
    assert 0.975 < scores.select(inside.mean()).item() < 0.999
    assert scores["drift_score"].median() < 0.12


def test_the_ordinary_swings_of_a_large_topic_are_not_polarisation():
    # Gaussian scores around zero: the mean of their size is a parabola in their mean.
    rng = np.random.default_rng(0)
    values = np.linspace(-1, 1, 81)
    cuts = np.r_[-np.inf, (values[1:] + values[:-1]) / 2, np.inf]
    shares = np.diff(ndtr((cuts - rng.normal(0, 0.03, (40, DAYS, 1))) / 0.4))
    p = p_values(scored([Stream(values, counts) for counts in rng.multinomial(200_000, shares)]))
    assert (p[:, 14:] < RATE).mean() < 1.5 * RATE


def test_the_first_weeks_are_not_a_storm_of_alarms():
    p = p_values(scored(many(200, Recipe(20_000, days=21))))[:, 7:]
    assert (p < RATE).mean() < 3 * RATE


@pytest.mark.parametrize("dimensions", [1, 2])
def test_under_theory_p_values_are_uniform(dimensions):
    draws = 100_000
    surprise = np.random.default_rng(0).standard_normal((draws, 2, SPAN))
    surprise[:, dimensions:] = 0
    one = torch.ones(1, 2, 1, dtype=torch.float64)
    scores, days = torch.from_numpy(surprise[:, [0, 1, 0, 0]]), one.expand(-1, -1, SPAN)
    surprises = Surprises(scores, days[:, :1], 0 * days[:, :1], days, one, dimensions * one[:, 0])
    p = raw_p_value(weigh(surprises, one.new_zeros(1, CORRECTIONS)).strength.numpy())
    for level in (0.001, 0.005, 0.025, 0.1, 0.5):
        assert (p < level).mean() == pytest.approx(level, rel=0.25 if level < 0.005 else 0.12)


def test_p_values_keep_falling_far_into_the_tail():
    p = raw_p_value(np.array([-5, 0, 1, 5, 20, 100, 600, 1e9]))
    assert p[0] == 1 and (np.diff(p) < 0).all() and p[-1] > 0


@pytest.mark.parametrize(
    ("raw_by_age", "known_age", "count"),
    [
        ({29: 0.004, 364: 0.004}, 0, 2),
        ({28: 0.004, 365: 0.004, 100: 0.006}, 0, 0),
        ({100: 0.004, 95: 0.001, 85: 0.001}, 0, 1),  # a series
        ({100: 0.004, 98: 1e-9, 97: 0.001}, 0, 0),  # it became plain
        ({40: 0.004, 30: 0.004, 20: 0.004}, 0, 0),  # it goes on
        ({100: 0.004}, 100, 0),
        (dict.fromkeys(range(40, 360, 20), 0.001), 0, MOST),
    ],
)
def test_what_counts_as_a_close_call(raw_by_age, known_age, count):
    calls, row = CloseCalls(topics=1, days=2), np.array([0])
    for age, raw in raw_by_age.items():
        calls.note(row, np.array([1 - age]), raw)
    calls.excuse(row, np.array([1 - known_age]))
    assert calls.count(row, np.array([1])) == [count]


def test_close_calls_raise_only_small_p_values_and_leave_a_plain_change_drift():
    raw = np.array([0.5, 0.06, 0.004, PLAIN])
    none, one, most = (p_value(raw, np.array(calls)) for calls in (0, 1, MOST))
    assert (none == raw).all() and (most[:2] == raw[:2]).all()
    assert one[2] > RATE > most[3] and (np.diff(most) < 0).all()


def test_a_topic_that_wanders_needs_more_evidence_for_a_ramp_but_not_for_a_spike():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((200, 2, 112))
    wander = 0.8 * noise + 0.6 * rng.standard_normal((200, 2, 8)).repeat(14, -1)
    counted = np.ones((200, 1, 112), bool)
    calm, wandering = (shape_variance(u, counted).mean((0, 1)) for u in (noise, wander))
    assert calm.max() < 1.1 and wandering[0] < 1.05 and wandering[-1] > 2
    assert (shape_variance(noise, ~counted) == 1).all()
