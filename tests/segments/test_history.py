from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from ghvae.segments.history import extents
from tests.pipeline import between, day, simulated
from tests.segments.homes import BUILT, load, rows, tables


def with_one_post(posts, when):
    stray = posts[:1].with_columns(id=pl.lit("stray"), created_at=pl.lit(when))
    return pl.concat([posts, stray])


def span(home, table="windows", topic="a"):
    return rows(home, f"select min(day), max(day), count(*) from {table} where topic = '{topic}'")[
        0
    ]


@pytest.mark.parametrize(
    ("usable", "thin", "history"),
    [
        (range(40), [-14_000], (0, 39)),
        (range(40), [-2_000, -900, -100], (0, 39)),
        ([-19_000, *range(40)], [], (0, 39)),
        ([-19_000], [0, 1], (0, 1)),
        (range(3), [900], (0, 2)),
        (range(40), [-20], (-20, 39)),
        ([0, 1, 2, *range(150, 190)], [], (0, 189)),
        ([*range(10), *range(900, 940)], [], (0, 939)),
        ([*range(40), 900], [], (0, 900)),
        (range(100, 140), range(60), (0, 139)),
        ([], [0, 60, 120], (0, 120)),
        (range(40), [5_000], (0, 39)),
    ],
)
def test_only_a_few_days_that_a_silence_cuts_off_are_strays(usable, thin, history):
    rows = [("a", day(at), True) for at in usable] + [("a", day(at), False) for at in thin]
    days = pl.DataFrame(rows, ["topic", "day", "usable"], orient="row")
    assert extents(days, day(1_000)).rows() == [("a", *map(day, history))]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_post_dated_1985_is_stored_with_a_warning_and_gets_no_rows(tmp_path, caplog, order):
    posts = with_one_post(simulated(12), datetime(1985, 3, 1, tzinfo=UTC))
    for at in order:
        load(tmp_path, (posts[:-1], posts[-1:])[at], score=True)
    assert span(tmp_path) == span(tmp_path, "drift_scores") == (day(0), day(11), 12)
    assert rows(tmp_path, "select first_day from topics") == [(day(0),)]
    assert rows(tmp_path, "select min(day) from posts") == [(date(1985, 3, 1),)]
    assert "far from the rest of their topic: 1, such as on 1985-03-01 in 'a'" in caplog.text


def test_a_post_dated_next_month_counts_only_once_its_day_has_come(tmp_path, caplog):
    def build_on(number, posts=None):
        load(tmp_path, posts, now=datetime.combine(day(number), datetime.min.time(), UTC))
        return rows(tmp_path, "select last_day, built_through from topics")[0]

    posts = with_one_post(simulated(10), datetime(2024, 2, 1, 12, tzinfo=UTC))
    assert build_on(12, posts) == (day(9), day(9))
    assert "in the future: 1, such as on 2024-02-01" in caplog.text
    assert build_on(30) == (day(9), day(9))
    assert build_on(31) == (day(31), day(30))
    assert build_on(32) == (day(31), day(31))


def test_a_topic_that_has_ended_retires_and_wakes_when_posts_come(tmp_path):
    home, whole = tmp_path / "home", tmp_path / "whole"
    ended, live = simulated(80, per_day=6), simulated(80, "b", per_day=6)
    load(home, pl.concat([between(ended, 0, 9), between(live, 0, 59)]))
    load(home, between(live, 60, 79), score=True)
    assert span(home) == span(home, "drift_scores") == (day(0), day(37), 38)
    assert rows(home, "select topic from topics where retired") == [("a",)]

    load(home, between(ended, 78, 79), score=True)
    load(whole, pl.concat([between(ended, 0, 9), between(ended, 78, 79), live]), score=True)
    assert span(home, "drift_scores") == (day(0), day(79), 80)
    assert rows(home, "select topic from topics where retired") == []
    assert tables(home, (*BUILT, "drift_scores")) == tables(whole, (*BUILT, "drift_scores"))


def test_rows_published_for_an_ended_topic_stay(tmp_path, monkeypatch):
    live = simulated(60, "b", per_day=6)
    with monkeypatch.context() as never_retiring:
        never_retiring.setattr("ghvae.segments.history.RETIRED_AFTER", timedelta(999))
        load(tmp_path, pl.concat([simulated(3), live[:300]]))
    load(tmp_path, live[300:])
    assert span(tmp_path) == (day(0), day(49), 50)
    assert span(tmp_path, topic="b") == (day(0), day(59), 60)
