"""Surges in simulated streams, through the whole pipeline."""

from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest

from tests.detection.surge.streams import quiet
from tests.pipeline import START, between, configure, day, query, results, run_steps, saved

DAYS, PER_DAY = 60, 200
MIDNIGHT = datetime.combine(START, time(), UTC)
ONSET = MIDNIGHT + timedelta(days=50, hours=10)


def stream(topic, volume=1.0, days=DAYS, start=MIDNIGHT):
    """Ordinary posts. `volume` is a factor, or one for each day."""
    random = np.random.default_rng(list(topic.encode()))
    per_day = PER_DAY * np.broadcast_to(volume, days)[:, None]
    posts, _ = quiet(random, 1, days, per_day, variation=0.05)
    hours = np.repeat(np.arange(posts.size), posts.ravel())
    return frame(topic, start, hours, random.normal(0.2, 0.4, len(hours)), random)


def added(topic, score, hours=8, per_hour=25, start=ONSET):
    at = np.repeat(np.arange(hours), per_hour)
    random = np.random.default_rng(0)
    posts = frame(topic, start, at, random.normal(score, 0.1, len(at)), random)
    return posts.with_columns(pl.col("id") + "added")


def frame(topic, start, hours, scores, random):
    micros = ((hours + random.random(len(hours))) * 3600e6).astype(int)
    return pl.DataFrame({"score": scores.clip(-1, 1), "micros": micros}).select(
        id=pl.format("{}{}", pl.lit(topic), pl.int_range(pl.len())),
        created_at=start + pl.duration(microseconds="micros"),
        topic=pl.lit(topic),
        score="score",
    )


def with_incident(topic, score=-0.7, **options):
    return pl.concat([stream(topic), added(topic, score, **options)])


LATE = between(stream("gap"), 45, 47)
POSTS = pl.concat(
    [
        stream("quiet"),
        with_incident("outage"),
        with_incident("praise", 0.9, per_hour=150),
        with_incident("long", hours=5 * 24, per_hour=12),
        with_incident("dates").with_columns(pl.col("created_at").dt.truncate("1d")),
        with_incident("unscored", 0.2, per_hour=60).with_columns(
            score=pl.when(pl.int_range(pl.len()) % 100 == 0).then("score")
        ),
        stream("gap").join(LATE, on="id", how="anti"),
        stream("growth", 1.02 ** np.arange(DAYS)),
        stream("step", np.where(np.arange(DAYS) < 35, 1, 3)),
    ]
)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("surges")
    run_steps(home, saved(POSTS, home / "posts.parquet"), report=True)
    return home


def surges(home, topic):
    by_counts = "list_has_any(signals, ['negative', 'volume'])"
    return query(home, f"from drift_events where topic = '{topic}' and {by_counts}").to_dicts()


def test_added_angry_posts_are_one_event_within_hours(home):
    (event,) = query(home, "from drift_events where topic = 'outage'").to_dicts()
    assert ONSET < event["alarmed_at"] <= ONSET + timedelta(hours=3)
    assert (event["direction"], event["signals"]) == ("down", ["mood", "negative"])
    assert event["severity"] == pytest.approx(200, rel=0.2)
    assert f"{event['posts_during']} posts against" in event["summary"]
    row = query(home, f"from drift_scores where topic = 'outage' and day = '{day(50)}'")
    assert row["alarmed_at"].item() == event["alarmed_at"]
    assert row["n_negative"].item() > row["alarm_negative"].item() > row["expected_negative"].item()


def test_an_incident_of_days_is_one_event_and_holds_the_baseline(home):
    (event,) = query(home, "from drift_events where topic = 'long'").to_dicts()
    assert event["started_on"] == day(50) and event["latest_day"] >= day(54)
    assert event["severity"] == pytest.approx(5 * 24 * 12, rel=0.15)


def test_praise_is_a_rise(home):
    assert [event["direction"] for event in surges(home, "praise")] == ["up"]


def test_a_topic_with_next_to_no_sentiment_alarms_on_volume(home):
    (event,) = surges(home, "unscored")
    assert (event["kind"], event["direction"], event["signals"]) == ("surge", "busy", ["volume"])
    assert event["size"] is None and "sentiment" not in event["summary"]
    assert event["alarmed_at"] <= ONSET + timedelta(hours=3)


def test_posts_with_only_a_date_alarm_when_their_day_ends(home):
    assert [event["alarmed_at"] for event in surges(home, "dates")] == [MIDNIGHT + timedelta(51)]


@pytest.mark.parametrize("topic", ["quiet", "gap", "growth"])
def test_what_the_collector_does_is_no_surge(home, topic):
    assert surges(home, topic) == []


def test_a_lasting_step_in_volume_alarms_once_and_ends(home):
    (event,) = surges(home, "step")
    assert event["ended_on"] < day(45)
    last = "select max(day) from drift_scores where topic = 'step' and surge_p_value < 0.003"
    assert query(home, last).item() <= day(38)


def test_a_stream_cut_at_the_alarm_raises_it_and_the_rest_keeps_its_id(home, tmp_path):
    (whole,) = surges(home, "outage")
    posts = POSTS.filter(pl.col("topic").is_in(["outage", "gap"]))
    cuts = whole["alarmed_at"] - timedelta(hours=1), whole["alarmed_at"], MIDNIGHT + timedelta(DAYS)
    found = []
    for cut in cuts:
        run_steps(tmp_path, saved(posts.filter(pl.col("created_at") < cut), tmp_path / "a.parquet"))
        found.append([(one["event_id"], one["alarmed_at"]) for one in surges(tmp_path, "outage")])
    assert found == [[], *2 * [[(whole["event_id"], whole["alarmed_at"])]]]

    tables = ["drift_scores", "drift_events", "drift_hours"]
    pieces, at_once = (results(one, tables, without=["q_value"]) for one in (tmp_path, home))
    for table in tables:
        assert pieces[table] == [row for row in at_once[table] if row["topic"] in ("outage", "gap")]

    run_steps(tmp_path, saved(LATE, tmp_path / "late.parquet"))
    assert surges(tmp_path, "gap") == []


def test_today_is_judged_up_to_now(tmp_path):
    hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    first = hour.replace(hour=0) - timedelta(30)
    posts = pl.concat(
        [
            *(stream(topic, days=31, start=first) for topic in ("hit", "calm")),
            added("hit", -0.7, hours=3, start=hour - timedelta(hours=3)),
        ]
    ).filter(pl.col("created_at") < hour)
    run = run_steps(tmp_path, saved(posts, tmp_path / "posts.parquet"))
    (event,) = (one for one in run.new_events if "negative" in one["signals"])
    assert (event["topic"], event["ended_on"]) == ("hit", None) and event["alarmed_at"] <= hour
    hours = query(tmp_path, f"from drift_hours where hour = '{hour - timedelta(hours=1)}'")
    assert dict(hours["topic", "status"].rows())["hit"] == "surge"
    assert hours.filter(topic="calm")["status"].item() != "surge"
    assert query(tmp_path, "select max(hour) from drift_hours").item() <= datetime.now(UTC)


@pytest.mark.parametrize(("change", "length"), [(date(2024, 3, 10), 23), (date(2024, 11, 3), 25)])
def test_a_day_on_which_the_clocks_change_expects_its_own_hours(tmp_path, change, length):
    start = datetime.combine(change - timedelta(30), time(12), UTC)
    even = frame(
        "a", start, np.arange(32 * 24).repeat(50), np.zeros(38_400), np.random.default_rng(0)
    )
    configure(tmp_path, 'timezone = "America/New_York"')
    run_steps(tmp_path, saved(even.with_columns(score=0.5), tmp_path / "posts.parquet"))
    row = query(tmp_path, f"from drift_scores where day = '{change}'").row(0, named=True)
    assert row["n_posts"] == 50 * length and row["alarmed_at"] is None
    assert row["expected_posts"] == pytest.approx(50 * length, rel=0.025)
