"""Trends, from simulated rows of drift_scores."""

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

from ghvae.detection.trend.events import find_trends
from ghvae.detection.trend.weeks import with_trends
from tests.detection.mood.streams import START, on

DAYS, FIRST, TOPICS = 400, 70, 12
SLIDE = np.clip((np.arange(DAYS) - FIRST) / 182, 0, 1)


def rows(course, seed=0):
    """200 posts a day, and a mood that carries over from one day to the next."""
    rng = np.random.default_rng(seed)
    noise = lfilter([1], [1, -0.3], rng.normal(0, 0.05, (TOPICS, DAYS)))
    days = {"topic": np.arange(TOPICS).repeat(DAYS), "mean_sentiment": (noise + course).ravel()}
    return pl.DataFrame(days).with_columns(
        pl.col("topic").cast(str),
        day=np.tile(np.datetime64(START) + np.arange(DAYS), TOPICS),
        n_posts=200,
        status=pl.lit("stable"),
        trend_state=pl.lit(None, pl.String),
    )


def judged(scores, marked_days=None):
    return with_trends(scores, scores.clear(), marked_days)


@pytest.fixture(scope="module")
def sliding():
    return judged(rows(-0.2 * SLIDE))


def test_a_half_year_slide_is_one_trend_whose_size_grows_and_which_ends(sliding):
    early, late = (find_trends(sliding.filter(pl.col("day") <= on(day))) for day in (215, 252))
    final = find_trends(sliding)
    assert final["topic"].n_unique() == len(final) >= 11 and set(final["direction"]) == {"down"}
    assert early["size"].mean() > late["size"].mean() + 0.02
    assert late["ended_on"].null_count() >= 10 and final["ended_on"].null_count() <= 1
    assert final["size"].mean() == pytest.approx(-0.2, abs=0.02)
    assert abs((final["started_on"] - on(FIRST)).median().days) <= 21


@pytest.mark.parametrize("step", [0, -0.12, 0.3])
def test_neither_a_quiet_topic_nor_a_step_is_a_trend(step):
    assert len(find_trends(judged(rows(step * (np.arange(DAYS) > 150))))) <= 1


def test_resuming_gives_the_same_states(sliding):
    later = pl.col("day") >= on(240)
    fresh = sliding.filter(later).with_columns(trend_state=pl.lit(None, pl.String))
    assert with_trends(fresh, sliding.filter(~later), None).equals(sliding.filter(later))


def test_known_days_make_no_trend(sliding):
    known = sliding.filter(pl.col("day") > on(FIRST)).select("topic", "day", learn=False)
    assert find_trends(judged(rows(-0.2 * SLIDE), known)).is_empty()


def test_a_trend_closes_when_its_topic_goes_silent():
    silent = pl.when(pl.col("day") > on(240)).then(pl.lit("sparse")).otherwise("status")
    found = find_trends(judged(rows(0.3 * SLIDE).with_columns(status=silent)))
    assert len(found) == TOPICS and found["ended_on"].null_count() == 0
