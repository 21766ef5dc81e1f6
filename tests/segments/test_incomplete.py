from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from ghvae.segments.incomplete import incomplete_days
from tests.pipeline import day, simulated
from tests.segments.homes import load, rows, tables

EVEN = np.full(24, 5.0)
OFFICE = np.where((np.arange(24) >= 9) & (np.arange(24) < 17), 15.0, 0)


def flagged(rates, seed=0, zone="UTC"):
    """The numbers of the incomplete days, from each day's expected posts by hour."""
    counts = np.random.default_rng(seed).poisson(rates)
    segments = pl.DataFrame(
        {
            "day": [day(at) for at in range(len(counts))],
            "n_posts": counts.sum(1),
            "hour_bits": (counts > 0) @ (1 << np.arange(24)),
        }
    )
    found = incomplete_days(
        segments.filter(pl.col("n_posts") >= 5).with_columns(topic=pl.lit("a")), zone
    )
    return [(each - day(0)).days for each in found["day"]]


def only(first, last):
    return (np.arange(24) >= first) & (np.arange(24) < last)


@pytest.mark.parametrize(
    ("usual", "last", "incomplete"),
    [
        (EVEN, EVEN * only(0, 9), True),
        (EVEN, EVEN * only(0, 17), True),
        (EVEN, EVEN * only(12, 24), True),
        (EVEN, EVEN * ~only(6, 18), True),
        (EVEN / 3, EVEN / 3 * only(0, 9), True),
        (OFFICE, OFFICE * only(0, 12), True),
        (EVEN, EVEN * only(0, 22), False),
        (EVEN, EVEN / 12, False),
        (EVEN, 120 * only(12, 13), False),
        (OFFICE, OFFICE / 2, False),
    ],
    ids=[
        *("cut at 9", "cut at 17", "starts at noon", "outage", "thin, cut at 9", "office, cut"),
        *("nearly whole", "quiet", "dates without times", "slow office day"),
    ],
)
def test_a_day_is_incomplete_only_if_hours_of_it_are_plainly_missing(usual, last, incomplete):
    right = [flagged([usual] * 28 + [last], seed) == [28] * incomplete for seed in range(20)]
    assert np.mean(right) >= 0.9


def test_the_end_of_a_day_is_that_of_the_homes_zone():
    rates = [EVEN] * 28 + [EVEN * ~only(8, 15)]
    assert (flagged(rates), flagged(rates, zone="Asia/Tokyo")) == ([], [28])


def test_weekends_and_chance_make_no_incomplete_days():
    week = [EVEN * 2] * 5 + [OFFICE / 4] * 2
    assert flagged(week * 100) == []
    assert flagged([EVEN / 5] * 2_000) == []


def test_a_day_cut_off_at_nine_is_judged_once_the_rest_comes(tmp_path, caplog):
    hour = pl.col("created_at").dt.hour()
    posts = simulated(30, per_day=120).with_columns(
        score=(pl.col("score") + pl.when(hour < 9).then(-0.4).otherwise(0.1)).clip(-1, 1)
    )
    early = pl.col("created_at") < pl.col("created_at").max().dt.truncate("1d") + timedelta(hours=9)
    home, whole = tmp_path / "home", tmp_path / "whole"
    load(home, posts.filter(early), score=True)
    last = rows(home, "select day, status, n_posts from drift_scores order by day desc")[0]
    assert last == (day(29), "sparse", 45)
    assert rows(home, "from drift_events") == []
    assert f"{day(29)} in 'a' lacks hours" in caplog.text

    load(home, posts.filter(~early), score=True)
    load(whole, posts, score=True)
    assert tables(home) == tables(whole)
    assert rows(home, "from drift_scores where status = 'sparse'") == []
