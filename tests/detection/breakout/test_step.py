"""Breakouts in simulated posts, through the whole pipeline and without the encoder."""

from datetime import timedelta

import polars as pl
import pytest

from ghvae.flows.runs import command
from ghvae.ingest.forget import Request, forget_posts
from ghvae.themes.corrections import mute_theme
from tests.detection.breakout.streams import MIDNIGHT, added, ordinary
from tests.pipeline import configure, day, query, results, run_steps, saved

DAYS, PER_DAY = 40, 60
ONSET = MIDNIGHT + timedelta(days=30, hours=8)
LOGIN, PRICE = "I cannot login anymore", "The price has doubled"
CASTING = ["chromecast", "television", "projector", "airplay", "miracast"]
SETTINGS = f"""
encoder = "off"
[[follow]]
title = "Casting"
topics = ["followed"]
words = {CASTING}
"""


def with_posts(topic, *more):
    return pl.concat([ordinary(topic, DAYS, PER_DAY, negative_share=0.5), *more])


def login(topic, **options):
    return added(topic, ONSET, **{"hours": 12, "number": 12, "says": LOGIN} | options)


SPAM = "Earn coins quickly with our secret trading system, join today friend"
POSTS = pl.concat(
    [
        with_posts("narrow", login("narrow")),
        with_posts(
            "two",
            login("two", hours=72, number=48),
            added("two", ONSET + timedelta(1), 12, 14, PRICE, name="price"),
        ),
        with_posts("praise", login("praise", says="I adore the widget", score=0.9, number=25)),
        ordinary("loyal", DAYS, PER_DAY, negative_share=0.01),
        login("loyal", number=25).with_columns(score=0.52),
        with_posts(
            "spam", login("spam").with_columns(text=SPAM + " " + pl.col("text").str.tail(5))
        ),
        with_posts("author", login("author")),
        *(
            with_posts(topic, *(login(topic, says=word, number=1, name=word) for word in CASTING))
            for topic in ("followed", "unfollowed")
        ),
        with_posts("dates", login("dates")).with_columns(pl.col("created_at").dt.truncate("1d")),
    ]
).select(
    pl.exclude("subject"),
    author=pl.when(pl.col("id").str.starts_with("addedauthor")).then(pl.lit("one")).otherwise("id"),
)


def load(home, posts):
    configure(home, SETTINGS)
    return run_steps(home, saved(posts, home / "posts.parquet"))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("breakouts")
    load(home, POSTS)
    return home


def breakouts(home, topic):
    """Those from the onset. The month before it may spend some of the budget."""
    found = f"from drift_events where topic = '{topic}' and 'theme' in signals order by alarmed_at"
    return query(home, found).filter(pl.col("alarmed_at") > ONSET).to_dicts()


def test_a_few_posts_about_one_thing_alarm_within_hours_and_name_it(home):
    (event,) = breakouts(home, "narrow")
    assert ONSET < event["alarmed_at"] <= ONSET + timedelta(hours=6)
    assert (event["title"], event["direction"], event["posts_about"]) == (LOGIN, "down", 12)
    assert (event["started_on"], event["ended_on"]) == (day(30), day(30))
    assert event["expected_about"] < 0.1
    assert set(event["post_ids"]) == set(login("narrow")["id"])
    row = f"select alarmed_at from drift_scores where topic = 'narrow' and day = '{day(30)}'"
    assert query(home, row).item() == event["alarmed_at"]


def test_two_problems_at_once_are_two_events(home):
    found = [(one["title"], one["posts_about"], one["ended_on"]) for one in breakouts(home, "two")]
    assert found == [(LOGIN, 48, day(33)), (PRICE, 14, day(31))]


def test_praise_is_told_as_praise(home):
    (event,) = breakouts(home, "praise")
    assert (event["title"], event["direction"]) == ("I adore the widget", "up")


def test_a_fault_that_is_reported_with_the_usual_high_rating_is_no_praise(home):
    (event,) = breakouts(home, "loyal")
    assert (event["title"], event["direction"]) == (LOGIN, "busy")


@pytest.mark.parametrize("topic", ["spam", "author", "unfollowed"])
def test_copies_one_author_and_scattered_words_are_no_breakout(home, topic):
    assert breakouts(home, topic) == []


def test_a_followed_theme_alarms_under_its_own_title(home):
    (event,) = breakouts(home, "followed")
    theme = query(home, "select theme_id from themes where followed").item()
    assert (event["title"], event["theme_id"], event["posts_about"]) == ("Casting", theme, 5)


def test_posts_with_only_a_date_alarm_when_their_day_ends(home):
    assert [event["alarmed_at"] for event in breakouts(home, "dates")] == [MIDNIGHT + timedelta(31)]


def test_loads_that_are_cut_at_each_alarm_give_the_events_of_one_backfill(home, tmp_path):
    first, second = (one["alarmed_at"] for one in breakouts(home, "two"))
    posts, hour = POSTS.filter(topic="two"), timedelta(hours=1)
    found = []
    for cut in (first - hour, first, second - hour, second, MIDNIGHT + timedelta(DAYS)):
        load(tmp_path, posts.filter(pl.col("created_at") < cut))
        found.append([one["alarmed_at"] for one in breakouts(tmp_path, "two")])
    assert found == [[], [first], [first], [first, second], [first, second]]
    tables = ["drift_scores", "drift_events"]
    pieces, at_once = (results(one, tables, without=["q_value"]) for one in (tmp_path, home))
    for table in tables:
        assert pieces[table] == [row for row in at_once[table] if row["topic"] == "two"]


def test_a_breakout_outlasts_the_erasure_of_its_text(tmp_path):
    load(tmp_path, POSTS.filter(topic="narrow"))
    (before,) = breakouts(tmp_path, "narrow")
    with command(tmp_path, "forget") as run:
        forget_posts(run, Request(text_before=day(35)))
        with run.home.writing() as db:
            db.update("topics", {"scored_through": "null"}, "true")
    (after,) = breakouts(tmp_path, "narrow")
    kept = ("event_id", "alarmed_at", "posts_about", "ended_on")
    assert [after[name] for name in kept] == [before[name] for name in kept]
    with run.home.reading() as db:
        assert "login" not in f"{after} {db.rows('from breakout_days')}"


def test_a_muted_theme_raises_no_alarm(tmp_path):
    wave = login("followed", says="My chromecast fails", number=100)
    load(tmp_path, with_posts("followed", wave).drop("subject"))
    surged = f"day >= '{day(30)}' and surge_p_value < 0.01"
    alarms = f"select count(alarmed_at) from drift_scores where {surged}"
    assert query(tmp_path, alarms).item() > 0
    with command(tmp_path, "themes") as run:
        mute_theme(run, query(tmp_path, "select theme_id from themes").item())
    assert query(tmp_path, alarms).item() == 0
