from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from ghvae.detection.mood import scoring
from ghvae.detection.mood.calibration import warning_level
from ghvae.detection.mood.rows import RESUMED_FROM
from ghvae.detection.mood.scoring import InForce, score_moods
from tests.detection.mood.scoring import PRETRAINED, many, score_tables, scored
from tests.detection.mood.streams import KINDS, Recipe, on, simulate, tables, topic, windows_of
from tests.model.windows import disturbed

DAYS = 190
MODELS = [*PRETRAINED, InForce(on(60), 2, disturbed())]
EVENTFUL = {"models": MODELS, "rate": 0.05}  # many episodes, in every phase


@pytest.fixture(scope="module")
def history():
    rng = np.random.default_rng(0)
    recipes = [Recipe(days=DAYS), Recipe(20, "labels", DAYS, gaps=0.3, surges=0.05)]
    streams = [
        simulate(rng, recipe, kind, day, 8)
        for recipe in recipes
        for kind, day in zip(KINDS, (0, 30, 45, 100, 140), strict=True)
    ]
    late = (pl.col("topic") == topic(3)) & (pl.col("day") < on(41))
    segments, days = (frame.filter(~late) for frame in tables(streams))
    days = windows_of(segments, days)
    return segments, days, *score_tables(segments, days, **EVENTFUL)


def assert_same(left, right):
    """A q-value rests on the other topics that were scored."""
    left, right = (frame.drop("q_value", strict=False) for frame in (left, right))
    assert_frame_equal(left, right, check_exact=True)


def test_a_day_depends_on_nothing_after_it(history):
    until = pl.col("day") <= on(103)
    segments, days, scores, latents = (frame.filter(until) for frame in history)
    for cut, whole in zip(score_tables(segments, days, **EVENTFUL), (scores, latents), strict=True):
        assert_same(cut, whole)


@pytest.mark.parametrize("first", [3, 33, 101, 145, 152])
def test_resuming_from_any_day_gives_the_same_rows(history, first):
    """Each topic resumes on a day of its own."""
    start = pl.lit(on(first)) + pl.duration(days=pl.col("topic").str.slice(1).cast(int) * 2)
    due = pl.col("day").is_between(start, start + pl.duration(days=18))
    segments, days, scores, latents = history
    earlier = scores.filter(pl.col("day") < start).select(RESUMED_FROM)
    resumed = score_tables(segments, days.filter(due), earlier, **EVENTFUL)
    assert_same(resumed[0], scores.filter(due))
    assert_same(resumed[1], latents.filter(due))


def test_a_topic_does_not_depend_on_the_others(history, monkeypatch):
    monkeypatch.setattr(scoring, "GROUP_TOPICS", 2)
    some = pl.col("topic").is_in([topic(1), topic(3), topic(7)]) & (pl.col("day") < on(110))
    segments, days, scores, _ = (frame.filter(some) for frame in history)
    assert_same(score_tables(segments.reverse(), days.reverse(), **EVENTFUL)[0], scores)


def test_each_day_is_scored_by_the_model_in_force(history):
    scores = history[2]
    assert scores["model_version"].to_list() == [1 + (day >= on(60)) for day in scores["day"]]
    segments, days = (frame.filter(pl.col("day") <= on(60)) for frame in history[:2])
    alone = score_tables(segments, days, rate=EVENTFUL["rate"])[0]
    differs = alone["p_value"] != scores.filter(pl.col("day") <= on(60))["p_value"]
    assert set(alone.filter(differs)["day"]) == {on(60)}


def test_rows_keep_their_promises(history):
    _, days, scores, latents = history
    assert len(scores) == len(days)
    waiting = scores["status"].is_in(["warming_up", "sparse"])
    assert (scores["p_value"].is_null() == waiting).all()
    rows = scores.filter(~waiting)
    assert len(latents) == 2 * len(rows)
    for frame in (rows, latents):
        assert np.isfinite(frame.select(pl.selectors.float()).to_numpy()).all()
    p_value, rate = rows["p_value"].to_numpy(), EVENTFUL["rate"]
    status = np.select(
        [p_value < rate, p_value < warning_level(rate)], ["drift", "warning"], "stable"
    )
    assert rows["status"].to_list() == status.tolist()
    assert (
        rows["p_value"].is_between(1e-300, 1).all() and rows["drift_score"].is_between(0, 1).all()
    )
    assert rows["expected_sentiment"].is_between(rows["expected_low"], rows["expected_high"]).all()
    assert rows.filter(status="drift")["episode"].null_count() == 0
    ages = rows.explode("members").select((pl.col("day") - pl.col("members")).dt.total_days())
    assert ages.to_series().is_between(1, 28).all()


def test_scoring_starts_at_seven_usable_days():
    (stream,) = many(1, Recipe(days=10))
    stream.counts[2] = 0
    statuses = scored([stream])["status"].to_list()
    assert statuses[:8] == ["warming_up"] * 2 + ["sparse"] + ["warming_up"] * 5
    assert set(statuses[8:]) <= {"stable", "warning"}


def test_frozen_segments_stay_out_of_windows():
    segments, days = tables(many(1, Recipe(days=30)))
    segments = segments.with_columns(frozen=pl.col("day") < on(15))
    days = windows_of(segments, days)
    assert score_tables(segments, days)[0]["members"][-1].to_list() == [
        on(d) for d in range(15, 29)
    ]


def test_the_latents_are_the_two_gaussians_in_sentiment_units():
    scores, latents = score_tables(*tables(many(2, Recipe(500, days=50))))
    rows = scores.join(latents.filter(dimension="polarity"), on=["topic", "day"])
    np.testing.assert_allclose(rows["segment_mean"], rows["mean_sentiment"], atol=2e-3)
    np.testing.assert_allclose(rows["window_mean"], rows["expected_sentiment"], atol=2e-3)
    spread = (rows["window_std"] ** 2 + rows["segment_std"] ** 2).sqrt()
    assert 0.6 < ((rows["segment_mean"] - rows["window_mean"]) / spread).std() < 1.3


def test_progress_adds_up_to_the_days_and_nothing_to_score_is_no_error(monkeypatch):
    monkeypatch.setattr(scoring, "GROUP_TOPICS", 2)
    segments, days = tables(many(3, Recipe(days=9)))
    steps, options = [], {"false_alarm_rate": 0.005, "min_posts": 5}
    full = score_moods(segments, days, pl.DataFrame(), PRETRAINED, on_day=steps.append, **options)
    assert sum(steps) == pytest.approx(9)
    for nothing, rows in zip(score_tables(segments.clear(), days.clear()), full, strict=True):
        assert nothing.is_empty() and nothing.schema == rows.schema


def test_a_stray_day_long_ago_changes_nothing_today():
    segments, days = tables(many(1, Recipe(days=20)))
    stray = [pl.concat([f.head(1).with_columns(day=date(1970, 1, 1)), f]) for f in (segments, days)]
    assert_same(score_tables(*stray)[0][1:], score_tables(segments, days)[0])
