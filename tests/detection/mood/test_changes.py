"""Changes are caught, named and closed. Figures are shares of many streams, never one's luck."""

import numpy as np
import polars as pl
import pytest

from ghvae.detection.mood.events import find_events
from tests.detection.mood.scoring import RATE, many, scored
from tests.detection.mood.streams import Recipe, on, p_values

DAY, DAYS, COUNT = 50, 85, 24
RECIPE = Recipe(500, days=DAYS, spread=0.05, tail_df=30)
AGE = np.arange(DAYS) - DAY


def box(first, last=DAYS):
    return ((first <= AGE) & (last >= AGE)).astype(float)


def run(kind, size, course=None, recipe=RECIPE, count=COUNT):
    """The scores, and the events detected since the change, with days counted from it."""
    scores = scored(many(count, recipe, kind, DAY, size, course))
    days = (pl.selectors.date() - on(DAY)).dt.total_days()
    return scores, find_events(scores).with_columns(days).filter(pl.col("detected_on") >= 0)


def share(events, *conditions, of=COUNT, **equal):
    return events.filter(*conditions, **equal)["topic"].n_unique() / of


@pytest.mark.parametrize(("size", "direction"), [(-8, "down"), (8, "up")])
def test_a_fall_and_a_rise_are_caught_on_the_right_day(size, direction):
    scores, events = run("spike", size)
    assert (scores.filter(day=on(DAY))["status"] == "drift").all()
    assert (scores.filter(day=on(DAY))["direction"] == direction).all()
    assert (scores.filter(day=on(DAY))["drift_score"] > 0.5).all()
    assert (scores.filter(day=on(DAY + 1))["status"] == "drift").mean() < 0.1
    assert share(events, started_on=0, ended_on=0, kind="spike", direction=direction) > 0.8
    assert not any(on(DAY) in days for days in scores["members"].to_list())


@pytest.mark.parametrize("size", [-6, 20])
def test_a_change_that_lasts_is_one_event_and_then_the_new_normal(size):
    scores, events = run("shift", size)
    assert len(events) / COUNT < 1.3
    settled = scores.filter(pl.col("episode_state").str.contains("settled"))["topic"].implode()
    assert share(events, pl.col("topic").is_in(settled), started_on=0, kind="shift") > 0.8
    later = scores.filter(pl.col("day") >= on(DAY + 10))
    assert (later["status"] == "drift").mean() < 3 * RATE
    assert later["members"].list.min().min() >= on(DAY - 3)
    means = scores.group_by(after=pl.col("day") >= on(DAY)).agg(pl.col("mean_sentiment").mean())
    planted = means.sort("after")["mean_sentiment"].diff()[1]
    assert events.filter(detected_on=0)["size"].mean() == pytest.approx(planted, rel=0.1)


@pytest.mark.parametrize("length", [1, 3])
def test_the_same_incident_twice_five_days_apart_is_two_events(length):
    _, events = run("spike", -7, box(0, length - 1) + box(5, 4 + length), count=200)
    assert share(events, detected_on=0, ended_on=length - 1, of=200) > 0.8
    assert share(events, detected_on=5, of=200) > 0.85


def test_a_rise_that_cuts_a_fall_short_is_an_event_of_its_own():
    _, events = run("spike", -8, box(0, 1) - box(2, 3))
    assert share(events, detected_on=0, ended_on=1, direction="down") > 0.85
    assert share(events, started_on=2, ended_on=3, direction="up") > 0.8


def test_a_ramp_is_one_event_that_started_before_it_was_detected():
    _, events = run("ramp", -9)
    assert len(events) / COUNT < 1.4
    early = pl.col("started_on") < pl.col("detected_on")
    assert share(events, early, pl.col("started_on").abs() <= 3, kind="ramp") > 0.7


def test_polarisation_is_caught_at_an_unchanged_mean():
    _, events = run("polarisation", 6)
    prompt = pl.col("detected_on") <= 1
    assert (
        share(events, prompt, pl.col("size") > 0, kind="polarisation", direction="polarised") > 0.8
    )


def test_an_incident_that_fades_raises_no_alarm_for_the_recovery():
    _, events = run("spike", -12, box(0) * np.exp(-np.abs(AGE) / 3))
    assert share(events, detected_on=0) == 1
    assert share(events, direction="up") < 0.25


def test_a_change_that_has_just_begun_is_open():
    _, events = run("shift", -8, recipe=Recipe(500, days=DAY + 3, spread=0.05))
    assert share(events, pl.col("ended_on").is_null(), detected_on=0) > 0.9


def test_an_episode_closes_when_its_topic_goes_silent():
    (stream,) = many(1, RECIPE, "shift", DAY, -12)
    stream.counts[DAY + 2 :] = 0
    event = find_events(scored([stream])).row(-1, named=True)
    assert (event["started_on"], event["ended_on"]) == (on(DAY), on(DAY + 1))


def test_a_small_shift_is_caught_by_a_run_of_days():
    p = p_values(scored(many(100, RECIPE, "shift", DAY, -2.5)))
    assert (p[:, DAY] < RATE).mean() < 0.4
    assert (p[:, DAY : DAY + 6] < RATE).any(1).mean() > 0.6


def test_a_change_is_caught_on_a_thin_history():
    p = p_values(scored(many(50, Recipe(100, days=16), "shift", 12, -6)))
    assert (p[:, 12:15] < RATE).any(1).mean() > 0.75


def test_no_episodes_are_no_events():
    events = find_events(scored(many(1, Recipe(days=5))))
    assert events.is_empty() and events.schema["started_on"] == pl.Date
