"""What a day is judged against: its kind, its calendar, and a history without incidents."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.stats import false_discovery_control

from ghvae.detection.mood.calendar import holidays_of
from ghvae.detection.mood.scoring import InForce
from ghvae.errors import SettingsError
from ghvae.model import weights
from ghvae.model.settings import ModelSettings
from tests.detection.mood.scoring import RATE, many, score_tables, scored
from tests.detection.mood.streams import Recipe, Stream, on, p_values, simulate, tables

pytestmark = pytest.mark.slow


def moved(count, days, sizes, recipe=None):
    """Streams whose days are moved by so many ordinary deviations."""
    course = np.zeros(days)
    course[list(sizes)] = list(sizes.values())
    return many(count, recipe or Recipe(500, days=days, spread=0.05), "shift", 0, 1, course)


def two_moods(count, last):
    """Three days in ten are 12 deviations happier. `last` moves the final day instead."""
    rng, recipe = np.random.default_rng(0), Recipe(1000, days=71, spread=0.03)
    courses = (np.append(12 * (rng.random(70) < 0.3), last) for _ in range(count))
    return [simulate(rng, recipe, "shift", 0, 1, course) for course in courses]


@pytest.mark.parametrize(("last", "drift"), [(0, False), (12, False), (6, True), (-6, True)])
def test_a_day_at_either_peak_is_ordinary_and_one_between_or_beyond_is_not(last, drift):
    segments, windows = tables(two_moods(20, last))
    day = score_tables(segments, windows.filter(day=on(70)))[0]
    assert ((day["status"] == "drift") == drift).mean() >= 0.8
    commoner, rarer = (day["peaks"].list.get(at) for at in (0, 1))
    assert day["expected_sentiment"].is_between(commoner, rarer).all()
    assert (day["peak_highs"].list.get(0) < day["peak_lows"].list.get(1)).mean() > 0.9
    assert day["peak_shares"].list.get(1).mean() == pytest.approx(0.3, abs=0.05)


def test_one_gaussian_cannot_see_a_day_between_the_peaks():
    single = [InForce(date.min, 1, weights.pretrained(ModelSettings(mixture=False)))]
    segments, windows = tables(two_moods(20, 6))
    day = score_tables(segments, windows.filter(day=on(70)), models=single)[0]
    assert set(day["status"]) == {"stable"} and day["peaks"].null_count() == 20


def test_an_incident_that_keeps_coming_back_is_still_drift():
    falls = 50 + np.cumsum([4, 6, 5, 4, 5, 6, 4, 5, 6, 5])
    streams = moved(8, 101, dict.fromkeys(falls, -7), Recipe(200, days=101, spread=0.05))
    assert (p_values(scored(streams))[:, falls[5:]] < RATE).mean() > 0.7


def test_a_busy_gloomy_spell_on_a_small_topic_does_not_move_its_baseline():
    rng, usual, gloomy = np.random.default_rng(0), (0.4, 0.1, 0.5), (0.8, 0.1, 0.1)
    days = [(7, usual)] * 50 + [(60, gloomy)] * 4
    labels = np.array([-1.0, 0, 1])
    streams = [Stream(labels, np.array([rng.multinomial(*d) for d in days])) for _ in range(10)]
    scores = scored(streams)
    before, last = scores.filter(day=on(49)), scores.filter(day=on(53))
    assert last["episode"].is_not_null().mean() >= 0.8 and "stable" not in last["status"]
    assert (last["expected_sentiment"] - before["expected_sentiment"]).mean() > -0.15
    assert before["visible_change"].min() > 0.6, "a day of seven posts shows only large changes"


def test_small_days_add_up_to_the_evidence_that_one_day_lacks():
    streams = many(20, Recipe(8, "labels", 46, volume_spread=0))
    twins = [Stream(stream.values, stream.counts.copy()) for stream in streams]
    for stream, twin in zip(streams, twins, strict=True):
        stream.counts[42:], twin.counts[42:] = (4, 0, 0), 0
        stream.counts[45] = twin.counts[45] = 4, 1, 1
    pooled, alone = (np.nanmin(p_values(scored(each))[:, 42:], 1) for each in (streams, twins))
    assert np.median(pooled) < RATE < np.median(alone)


def test_visible_change_is_about_the_fall_that_is_drift():
    segments, windows = tables(many(20, Recipe(days=61)))
    last = windows.filter(day=on(60))
    day = score_tables(segments, last)[0].select(
        "topic", "day", "expected_sentiment", "visible_change"
    )
    for factor, share in ((0.6, 0), (1.15, 1)):
        mean = pl.col("expected_sentiment") - factor * pl.col("visible_change")
        total = pl.coalesce(mean * pl.col("n_scored"), "sum_polarity")
        fallen = segments.join(day, ["topic", "day"], "left").with_columns(sum_polarity=total)
        drift = score_tables(fallen, last)[0]["status"] == "drift"
        assert drift.mean() == pytest.approx(share, abs=0.2)


def test_a_holiday_is_judged_widely_at_first_and_then_against_holidays():
    holidays = holidays_of("us", 19_417, 19_417 + 299) - 19_417  # START's day number
    first, *_, last = holidays[(holidays > 28) & (holidays < 300)].tolist()
    segments, windows = tables(
        moved(8, 300, dict.fromkeys(holidays[(holidays > 28) & (holidays < 300)], 7))
    )
    windows = windows.filter(pl.col("day").is_in([on(first), on(last)]))
    told, untold = (score_tables(segments, windows, holidays=name)[0] for name in (["US"], None))
    assert set(told["calendar"]) == {"holiday"} and untold["calendar"].null_count() == 16
    assert (told["status"] == "drift").mean() < 0.15 and (untold["status"] == "drift").mean() > 0.6
    early, late = (told.filter(day=on(day)) for day in (first, last))
    assert (late["expected_high"] - late["expected_low"]).mean() < 0.6 * (
        early["expected_high"] - early["expected_low"]
    ).mean()
    assert (late["mean_sentiment"] - late["expected_sentiment"]).abs().mean() < 0.06


def test_an_unknown_country_is_named():
    with pytest.raises(SettingsError, match="'Narnia', which has no calendar"):
        holidays_of(["GB", "Narnia"], 19_000, 19_001)


def test_marks_decide_which_days_are_learned_as_ordinary():
    segments, windows = tables(moved(1, 45, {35: -12}))
    marks = pl.DataFrame({"topic": "t0000", "day": [on(35), on(38)], "learn": [True, False]})
    plain, marked = (
        score_tables(segments, windows, marked_days=days)[0]
        for days in (None, marks.with_columns(alert=True))
    )
    assert plain["status"][35] == marked["status"][35] == "drift"
    assert [on(day) in plain["members"][44] for day in (35, 38)] == [False, True]
    assert [on(day) in marked["members"][44] for day in (35, 38)] == [True, False]


def test_q_values_are_benjamini_and_hochbergs_over_a_days_topics():
    scores = scored(moved(6, 12, {11: -4}) + many(6, Recipe(days=12)))
    for _, day in scores.drop_nulls("p_value").group_by("day"):
        np.testing.assert_allclose(day["q_value"], false_discovery_control(day["p_value"]))
    assert scores["q_value"].null_count() == scores["p_value"].null_count()


def test_small_days_are_pooled_and_a_turn_among_them_is_drift():
    rng, stars = np.random.default_rng(0), np.linspace(-1, 1, 5)
    streams = [
        Stream(stars, rng.multinomial(2, (0.1, 0.05, 0.05, 0.2, 0.6), 70)) for _ in range(40)
    ]
    for stream in streams:
        stream.counts[58] = 0
        stream.counts[66:] = 2, 0, 0, 0, 0
    scores = scored(streams)
    assert set(map(tuple, scores.filter(day=on(60))["pooled_days"])) == {(on(57), on(59), on(60))}
    p = p_values(scores)
    assert np.isfinite(np.delete(p, 58, 1)[:, 7:]).all()
    assert (p[:, 28:66] < RATE).mean() < 1.5 * RATE
    assert (p[:, 66:] < RATE).any(1).mean() > 0.8
