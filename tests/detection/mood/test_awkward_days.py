"""Inputs that have broken other drift monitors."""

import numpy as np
import polars as pl
import pytest

from ghvae.detection.mood.events import find_events
from tests.detection.mood.scoring import many, score_tables, scored
from tests.detection.mood.streams import Recipe, Stream, on, p_values, tables

LABELS = np.array([-1.0, 0, 1])


def repeated(counts, days=45):
    return Stream(LABELS, np.tile(counts, (days, 1)))


@pytest.mark.parametrize("volume", [20, 2000])
def test_a_very_large_day_with_an_ordinary_mood_is_no_alarm(volume):
    streams = many(150, Recipe(volume, days=41))
    twins = many(150, Recipe(volume, days=41))
    rng = np.random.default_rng(1)
    for stream, twin in zip(streams, twins, strict=True):
        usual = twin.counts[:40].sum(0)
        stream.counts[40] = rng.multinomial(1_000_000, usual / usual.sum())
    day = scored(streams).filter(day=on(40))
    assert day["volume_ratio"].min() > 300
    assert (day["status"] == "drift").mean() <= 0.02


@pytest.mark.parametrize("counts", [(0, 0, 5), (0, 50, 0), (200_000, 0, 0), (10, 20, 30)])
def test_days_that_are_all_the_same_give_finite_scores_and_no_alarm(counts):
    scores, latents = score_tables(*tables([repeated(counts)]))
    assert set(scores["status"][7:]) == {"stable"}
    for frame in (scores[7:], latents):
        assert np.isfinite(frame.select(pl.selectors.float()).to_numpy()).all()


def test_after_one_label_only_a_stray_post_is_no_alarm_but_a_turn_is_one_event():
    stray, turn = repeated((0, 0, 40), 80), repeated((0, 0, 40), 80)
    stray.counts[30] = 1, 0, 39
    turn.counts[30:] = 30, 0, 10
    assert "drift" not in scored([stray])["status"]
    assert find_events(scored([turn]))["detected_on", "direction"].rows() == [(on(30), "down")]


def test_a_day_whose_posts_all_lack_sentiment_is_sparse_and_harms_no_other():
    segments, days = tables(many(1, Recipe(days=45)))
    blank = pl.col("day") == on(20)
    sums = pl.selectors.starts_with("sum_") | pl.selectors.by_name("n_scored")
    unscored = segments.with_columns(sums * ~blank, usable=~blank)
    scores, absent = score_tables(unscored, days)[0], score_tables(segments.filter(~blank), days)[0]
    row = scores.filter(blank).row(0, named=True)
    assert (row["status"], row["mean_sentiment"], row["p_value"]) == ("sparse", None, None)
    assert row["n_posts"] > 0
    assert scores.filter(~blank).equals(absent.filter(~blank))
    assert scores["p_value"][21:].is_finite().all()


@pytest.mark.parametrize("min_posts", [1, 5])
def test_a_day_with_one_post_is_no_alarm(min_posts):
    streams = many(10, Recipe(100, "labels", days=31))
    for stream in streams:
        stream.counts[30] = 1, 0, 0
    scores, _ = score_tables(*tables(streams, min_posts), min_posts=min_posts)
    assert set(scores.filter(day=on(30))["status"]) <= {"stable", "warning"}


def test_a_topic_of_one_post_a_day_can_be_scored():
    rng = np.random.default_rng(0)
    streams = [Stream(LABELS, rng.multinomial(1, (0.3, 0.3, 0.4), 60)) for _ in range(20)]
    p = p_values(score_tables(*tables(streams, 1), min_posts=1)[0])[:, 7:]
    assert np.isfinite(p).all() and (p < 0.005).mean() < 0.02


def test_scores_of_one_sign_are_one_dimension():
    """Intensity then repeats polarity, which must neither break the whitening nor count twice."""
    streams = [Stream(0.5 + s.values / 2, s.counts) for s in many(40, Recipe(days=90))]
    p = p_values(scored(streams))[:, 28:]
    assert 0.025 < (p < 0.05).mean() < 0.075


def test_a_weekly_rhythm_is_no_alarm_but_a_weekend_mood_on_a_weekday_is():
    recipe = Recipe(2000, days=50, spread=0.03, rhythm=(0, 0, 0, 0, 0, 0.6, 0.6))
    streams = many(30, recipe)
    assert (on(46).weekday(), on(49).weekday()) == (6, 2)
    for stream in streams:
        stream.counts[49] = stream.counts[46]
    drift = p_values(scored(streams)) < 0.005
    assert drift[:, :49].mean() < 0.015
    assert drift[:, 49].all()


def test_a_wild_day_in_the_first_week_does_not_blind_the_next_month():
    streams = many(30, Recipe(5000, days=31, spread=0.02), "spike", 30, -9)
    for stream in streams:
        stream.counts[3] = np.eye(len(stream.values))[0] * 5000
    assert (p_values(scored(streams))[:, 30] < 0.005).mean() > 0.65


def test_scoring_warms_up_again_after_a_long_gap():
    (stream,) = many(1, Recipe(days=80))
    stream.counts[30:70] = 0
    statuses = scored([stream])["status"].to_list()
    assert statuses[30:77] == ["sparse"] * 40 + ["warming_up"] * 7
    assert statuses[77] == "stable"


def test_a_rhythm_that_begins_later_is_learned_and_not_flagged_for_ever():
    saturdays = [day for day in range(30, 110) if on(day).weekday() == 5]
    course = np.isin(np.arange(110), saturdays)
    streams = many(20, Recipe(2000, days=110, spread=0.04), "shift", 30, 10, course)
    flagged = (p_values(scored(streams))[:, saturdays] < 0.005).mean(0)
    assert flagged[0] > 0.9 and flagged[5:].max() <= 0.15


def lurching(rng, days=90):
    """Every few days or weeks, another volume and another handful of values, or silence."""
    counts = []
    while len(counts) < days:
        shares = rng.dirichlet(np.full(5, rng.choice([0.02, 0.3, 5])))
        volume = rng.choice([0, 1, 6, 50, 10**7])
        counts += list(rng.multinomial(rng.poisson(volume, rng.choice([1, 3, 9, 25])), shares))
    return Stream(np.linspace(-1, 1, 5), np.array(counts[:days]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("min_posts", "rate"), [(1, 0.2), (5, 0.005)])
def test_the_wildest_streams_give_finite_rows_and_orderly_events(min_posts, rate):
    rng = np.random.default_rng(min_posts)
    streams = [lurching(rng) for _ in range(40)]
    scores, latents = score_tables(*tables(streams, min_posts), rate=rate, min_posts=min_posts)
    for frame in (scores.drop_nulls("p_value"), latents):
        assert np.isfinite(frame.select(pl.selectors.float()).to_numpy()).all()
    events = find_events(scores)
    assert len(events) > 40 and events["size"].is_between(-2, 2).all()
    assert (events["started_on"] <= events["detected_on"]).all()
    assert (events["detected_on"] <= events["ended_on"]).all()
    assert events.select(
        (pl.col("ended_on").shift() < pl.col("started_on")).over("topic").all()
    ).item()
