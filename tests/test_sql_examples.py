import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from ghvae.cli.main import main
from ghvae.detection.events.mark import mark_event
from ghvae.flows.pipeline import update
from ghvae.flows.runs import running
from ghvae.store import warehouse
from ghvae.store.home import Home
from tests.exclusions.spam import RULE, as_file, spam
from tests.pipeline import configure
from tests.report.homes import calm, chatter, day, event, make_home
from tests.segments.homes import load, rows

ROOT = Path(__file__).parents[1]
EXAMPLES = {path.name: path.read_text() for path in (ROOT / "sql/examples").glob("*.sql")}
MANUAL = (ROOT / "docs/sql.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    posts = calm(40) + chatter(38, 60, mood=-0.6, extra="battery fire")
    posts += calm(40, 20, topic="zed") + chatter(20, 60, "zed", mood=-0.9, author="bot")
    home = make_home(tmp_path_factory.mktemp("home"), posts, [event(38, 38), event(20, 20, "zed")])
    now = datetime.now(UTC)
    polled = {"first_polled_at": now - timedelta(9), "last_post_at": now, "silent_after_hours": 24}
    sources = [
        polled | {"source": "fine"},
        polled | {"source": "quiet", "last_post_at": now - timedelta(hours=25)},
        polled | {"source": "never", "last_post_at": None},
        polled | {"source": "broken", "last_error": "500"},
    ]
    with home.writing() as db:
        db.upsert("sources", sources)
        db.upsert("segments", db.frame("select topic, day, n_posts from drift_scores"))
        bad = [{"source": "a.csv", "line": n, "reason": f"bad date {n}"} for n in (9, 4)]
        db.upsert("rejected_rows", bad)
    warehouse.publish(home)
    return home


def ask(home, sql, *wanted):
    with warehouse.query(home, EXAMPLES.get(sql, sql)) as (names, rows):
        return [tuple(row[names.index(name)] for name in wanted) for row in rows]


def test_drifted_this_week(home):
    ((topic, verdict),) = ask(home, "drifted_this_week.sql", "topic", "verdict")

    assert topic == "acme"
    assert verdict.startswith("Broad change")


def test_topic_history(home):
    history = ask(home, "topic_history.sql", "topic", "day", "n_posts", "status")

    assert history[:2] == [("acme", day(39), 40, "stable"), ("acme", day(38), 100, "drift")]
    assert len(history) == 28


def test_posts_behind_an_event(home):
    of_the_day = f"from posts where topic = 'acme' and day = '{day(38)}'"
    most_negative = sorted(ask(home, of_the_day, "sentiment"))[:50]

    assert ask(home, "posts_behind_an_event.sql", "sentiment") == most_negative


def test_terms_of_events(home):
    latest, _ = ask(home, "terms_of_events.sql", "terms")

    assert latest[0].startswith("battery fire")


def test_possible_campaigns(home):
    assert ask(home, "possible_campaigns.sql", "topic", "started_on") == [("zed", day(20))]


def test_stale_sources(home):
    assert ask(home, "stale_sources.sql", "source") == [("broken",), ("never",), ("quiet",)]


def test_rejected_rows_by_source(home):
    found = ask(home, "rejected_rows_by_source.sql", "bad_rows", "first_line", "first_reason")

    assert found == [(2, 4, "bad date 4")]


def test_alarm_rate_by_month(home):
    assert ask(home, "alarm_rate_by_month.sql", "judged_days", "drift_days") == [(48, 1), (18, 1)]


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """Each example's rows, through the command, from a home that the pipeline wrote."""
    home = tmp_path_factory.mktemp("piped")
    configure(home, RULE)
    fire = chatter(39, 60, mood=-0.6, extra="battery fire", version="2.0")
    others = spam(39, 25) + chatter(-9000, 1) + chatter(5, 2, "zed")
    posts = [{"version": "1.0"} | post for post in calm(40) + fire + others]
    load(home, as_file(posts), score=True)
    with running(home, "mark") as run:
        mark_event(run, rows(home, "select event_id from drift_events")[0][0], "real")
        update(run)
    warehouse.publish(Home(home))
    options = ["--home", str(home), "--format", "json"]
    return {
        name.removesuffix(".sql"): json.loads(
            CliRunner().invoke(main, ["sql", sql, *options]).stdout
        )
        for name, sql in EXAMPLES.items()
    }


@pytest.mark.parametrize(
    ("name", "first_row"),
    [
        ("today_so_far", {"topic": "acme", "posts": 100, "latest_status": "surge"}),
        ("drifted_this_week", {"started_on": str(day(39)), "mark": "real"}),
        ("worst_events", {"topic": "acme", "mark": "real"}),
        ("topic_history", {"status": "drift", "n_posts": 100}),
        ("slices_of_events", {"slice": "version = 2.0", "share_before": 0, "share_during": 0.6}),
        ("sentiment_by_attribute", {"attribute_value": "2.0", "posts": 60}),
        ("excluded_posts", {"excluded_by": "airdrops", "posts": 25, "share_of_topic": 0.015}),
        ("marks_by_topic", {"events": 1, "real_ones": 1, "unmarked": 0}),
        ("recent_imports", {"posts_stored": 1688, "topics": ["acme", "zed"]}),
    ],
)
def test_an_example_on_what_the_pipeline_wrote(answers, name, first_row):
    assert {column: answers[name][0][column] for column in first_row} == first_row


def test_the_examples_about_an_event_tell_of_its_posts_less_the_excluded(answers):
    assert answers["terms_of_events"][0]["terms"].startswith("battery fire")
    assert answers["drifted_this_week"][0]["verdict"].startswith("Broad change")
    assert "battery fire" in answers["posts_behind_an_event"][0]["text"]
    assert sum(hour["posts"] for hour in answers["hours_of_an_event"]) == 40 + 100


def test_days_without_a_verdict(answers):
    reasons = {(r["topic"], r["day"]): r["reason"] for r in answers["days_without_a_verdict"]}

    assert "far from the rest" in reasons["acme", str(day(-9000))]
    assert "earlier days" in reasons["acme", str(day(3))]
    assert "too few posts" in reasons["zed", str(day(5))]
    assert ("acme", str(day(20))) not in reasons


def test_the_manual_lists_each_example_with_its_question():
    listed = dict(re.findall(r"\| \[(\w+\.sql)\]\(\.\./sql/examples/\1\) \| (.*?\?)", MANUAL))

    assert listed == {name: re.match(r"/\* (.*?\?)", sql)[1] for name, sql in EXAMPLES.items()}


@pytest.mark.parametrize("sql", re.findall(r'ghvae sql "(?!\$)([^"]*)"', MANUAL))
def test_the_queries_in_the_manual_find_rows(home, sql):
    assert ask(home, sql)
