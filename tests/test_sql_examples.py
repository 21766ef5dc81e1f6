import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from ghvae.cli.main import main
from ghvae.store import warehouse
from tests.report.homes import calm, chatter, day, event, make_home, piped_home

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


def test_every_example_runs_through_the_command_on_what_the_pipeline_wrote(tmp_path):
    options = ["--home", str(piped_home(tmp_path).path), "--format", "json"]
    answers = {
        name: json.loads(CliRunner().invoke(main, ["sql", sql, *options]).stdout)
        for name, sql in EXAMPLES.items()
    }

    assert answers["terms_of_events.sql"][0]["terms"].startswith("battery fire")
    assert answers["drifted_this_week.sql"][0]["verdict"].startswith("Broad change")
    assert answers["topic_history.sql"][0]["status"] == "drift"
    assert "battery fire" in answers["posts_behind_an_event.sql"][0]["text"]


def test_the_manual_lists_each_example_with_its_question():
    listed = dict(re.findall(r"\| \[(\w+\.sql)\]\(\.\./sql/examples/\1\) \| (.*?\?)", MANUAL))

    assert listed == {name: re.match(r"/\* (.*?\?)", sql)[1] for name, sql in EXAMPLES.items()}


@pytest.mark.parametrize("sql", re.findall(r'ghvae sql "(?!\$)([^"]*)"', MANUAL))
def test_the_queries_in_the_manual_find_rows(home, sql):
    assert ask(home, sql)
