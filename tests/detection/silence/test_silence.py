from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest

from ghvae.detection import silence
from ghvae.store.home import Home
from tests.pipeline import START, between, day, query, real_data, run_steps, saved, simulated

POSTS = simulated(50, ["steady", "stops", "pauses", "trickles", "weekdays", "own export"], 24)


def without(topic, first, last):
    return (pl.col("topic") != topic) | ~pl.col("created_at").dt.date().is_between(
        day(first), day(last)
    )


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    posts = POSTS.filter(
        without("stops", 45, 49),
        without("pauses", 35, 37),
        without("trickles", 40, 49) | (pl.col("created_at").dt.hour() == 12),
        (pl.col("topic") != "weekdays") | (pl.col("created_at").dt.weekday() <= 5),
    )
    apart = pl.col("topic") == "own export"
    # This export has a hole, and ends, an hour into a day.
    late = pl.col("created_at").dt.hour() >= 1
    ended = posts.filter(apart, without("own export", 31, 33)).filter(
        without("own export", 30, 30) | ~late, without("own export", 40, 40) | ~late
    )
    ended = between(ended, 0, 40)
    run_steps(home, saved(posts.filter(~apart), home / "all.csv"), saved(ended, home / "own.csv"))
    return home


def test_a_topic_that_stops_is_an_event_but_not_a_weekend_or_an_export_that_ends(home):
    found = "select topic, started_on, ended_on, state from drift_events where kind = 'silence'"
    assert sorted(query(home, found).rows()) == [
        ("pauses", day(35), day(37), "recovered"),
        ("stops", day(45), None, "open"),
        ("trickles", day(40), None, "open"),
    ]


def test_a_silence_says_since_when_and_dates_its_alarm(home):
    (event,) = query(home, "from drift_events where topic = 'stops'").to_dicts()
    assert event["summary"] == (
        "Posts have stopped. There has been no post since 2024-02-14, against 120 expected."
    )
    assert (event["signals"], event["severity"]) == (["silence"], 120)
    alarms = "select day, alarmed_at from drift_scores where topic = 'stops' and alarmed_at notnull"
    assert query(home, alarms).rows() == [(day(47), event["alarmed_at"])]


def at(number):
    return datetime.combine(day(number), time(12), UTC)


def silences(path, counts, source=(), gaps=()):
    """Of topics with these posts a day, all from a source that was last polled on the next day."""
    days = [
        {"topic": f"t{topic}", "day": day(number), "n_posts": int(posts), "source": "feed"}
        for topic, own in enumerate(counts)
        for number, posts in enumerate(own)
        if posts
    ]
    topics = (
        pl.DataFrame(days).group_by("topic").agg(first_day=pl.min("day"), last_day=pl.max("day"))
    )
    polled = {"source": "feed", "kind": "bluesky", "silent_after_hours": 48.0}
    polled |= {"first_polled_at": at(0), "last_polled_at": at(len(counts[0]))}
    with Home(path).writing() as db:
        db.upsert("segments", days)
        db.upsert("posts", days)
        db.upsert("topics", topics.with_columns(built_through="last_day"))
        db.upsert("sources", [polled | dict(source)])
        db.upsert("gaps", gaps)
        return silence.findings(db, topics.select("topic", reach=START))


STOPPED = [[40] * 30 + [0] * 4]


@pytest.mark.parametrize(
    ("source", "detected", "cause"),
    [
        ({}, 30, "Its source feed is polled without error."),
        ({"last_error": "It answered 401."}, 30, "Its source feed is failing."),
        ({"kind": "folder"}, 32, "Its source feed is polled without error."),
    ],
)
def test_a_silence_says_whether_its_source_is_failing(tmp_path, source, detected, cause):
    assert silences(tmp_path, STOPPED, source)["detected_on", "cause"].rows() == [
        (day(detected), cause)
    ]


@pytest.mark.parametrize(
    ("source", "gaps"),
    [
        ({"last_polled_at": at(30)}, []),
        ({"first_polled_at": at(400), "last_polled_at": at(401)}, []),
        ({"kind": "folder", "silent_after_hours": 200.0}, []),
        ({}, [{"source": "feed", "topic": "t0", "started_at": at(29), "ended_at": at(34)}]),
    ],
    ids=["not polled", "an old export", "weekly files", "a known gap"],
)
def test_days_that_were_not_watched_are_no_silence(tmp_path, source, gaps):
    assert silences(tmp_path, STOPPED, source, gaps).is_empty()


def test_a_silence_of_four_weeks_is_the_new_normal(tmp_path):
    found = silences(tmp_path, [[40] * 30 + [0] * 40])
    assert found["started_on", "ended_on", "lasted"].rows() == [(day(30), day(57), True)]


def test_chance_and_the_end_of_a_flood_seldom_pass_for_silence(tmp_path):
    random = np.random.default_rng(0)
    rates = np.repeat([0.5, 1, 3, 10, 100], 8)[:, None] * random.lognormal(0, 0.5, (40, 365))
    rates[:, 200:220] *= 30
    assert len(silences(tmp_path, random.poisson(rates))) <= 0.1 * 40


def test_a_brand_that_drops_out_of_an_export_is_named(tmp_path):
    run = run_steps(tmp_path, real_data("exports/topic_goes_silent.csv"))
    (event,) = run.new_events
    assert (event["topic"], event["started_on"] - timedelta(1)) == ("Acme", date(2024, 3, 22))
    assert "no post since 2024-03-22" in event["summary"]
