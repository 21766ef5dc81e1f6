import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from click.testing import CliRunner
from markupsafe import Markup

from ghvae.cli.report import report as command
from ghvae.config import Settings
from ghvae.errors import HomeError
from ghvae.steps.publish import report
from ghvae.steps.publish.report import write_report
from ghvae.store.home import Home
from tests.report.homes import calm, chatter, day, event, make_home


def html(home, settings=None):
    return write_report(home, settings or Settings()).read_text(encoding="utf-8")


def words(home, settings=None):
    page = html(home, settings)
    return Markup(page[page.index("<body>") : page.index("<script ")]).striptags()


def series(home):
    return json.loads(re.search(r'id="series">(.*?)</script>', html(home))[1])


def test_recent_events_come_first_and_the_strongest_of_them_leads(tmp_path):
    posts = [
        post for topic in ("old", "weak", "strong", "calm") for post in calm(30, 5, topic=topic)
    ]
    events = [
        event(22, 22, "old", p_value=1e-9),
        event(29, 29, "weak", p_value=0.004, ended_on=None),
        event(21, 23, "strong"),
    ]
    text = words(make_home(tmp_path, posts, events))
    attention, topics = text.split(" Topics ")

    assert "2 of 4 topics drifted in the 7 days to 30 Mar 2024" in attention
    assert re.findall(r"about (\w+) fell", attention) == ["strong", "weak"]
    assert re.findall(r"(\w+) evidence", attention) == ["Strong", "Borderline"]
    assert "22 to 24 Mar 2024" in attention
    assert "since 30 Mar 2024" in attention
    assert "About 1 in 250 ordinary days" in attention
    assert re.findall(r"(\w+) (?:Drift|Stable)", topics) == ["strong", "weak", "old", "calm"]


def test_a_calm_week_points_to_earlier_events(tmp_path):
    text = words(make_home(tmp_path, calm(30, 5), [event(10, 10)]))

    assert "No drift in the 7 days to 30 Mar 2024" in text
    assert "Strongest earlier events ▼ acme 11 Mar 2024" in text


def test_a_week_that_could_not_be_judged_is_not_called_calm(tmp_path):
    home = make_home(tmp_path, calm(30, 5))
    with home.writing() as db:
        db.update("drift_scores", {"p_value": "null", "status": "'sparse'"}, f"day > '{day(20)}'")

    assert "Too few posts to judge the 7 days" in words(home)


def test_a_calm_week_says_when_few_of_its_days_were_judged(tmp_path):
    yesterday = (datetime.now(UTC).date() - day(0)).days - 1
    posts = [post for back in range(8) for post in chatter(yesterday - back, 5)]
    text = words(make_home(tmp_path, posts))

    assert "No drift in the last 7 days" in text
    assert "Only 14% of those days could be judged" in text


def test_a_topic_whose_posts_stopped_keeps_its_chart_and_needs_no_attention(tmp_path):
    recent = [post for number in range(2000, 2010) for post in chatter(number, 5, "new")]
    home = make_home(tmp_path, calm(12, 5) + recent, [event(11, 11, ended_on=None)])

    assert "Needs attention" not in words(home)
    assert [len(topic["day"]) for topic in series(home)] == [12, 10]


def test_a_topic_whose_first_day_has_not_ended_is_warming_up(tmp_path):
    with Home(tmp_path).writing() as db:
        db.upsert("topics", [{"topic": "acme", "first_day": day(0), "last_day": day(0)}])

    assert "acme Warming up No day has ended" in words(Home(tmp_path))


def test_a_topic_that_is_warming_up_shows_how_far_it_is(tmp_path):
    assert "from 40 posts · 3 of 7 days" in words(make_home(tmp_path, calm(3)))


def test_a_summary_spells_its_dates_like_the_page(tmp_path):
    home = make_home(tmp_path, calm(12, 5), [event(10, 10, summary="It fell on 2024-03-11.")])

    assert "It fell on 11 Mar 2024." in words(home)


def test_only_simulated_data_is_called_simulated(tmp_path):
    home = make_home(tmp_path, calm(3))
    assert "Simulated" not in words(home)
    with home.writing() as db:
        db.state["simulated"] = True

    assert "Simulated data" in words(home)


def test_stale_sources_are_named_while_they_are_configured(tmp_path):
    home, now = make_home(tmp_path, calm(3)), datetime.now(UTC)
    polled = {"last_post_at": now, "silent_after_hours": 24}
    with home.writing() as db:
        rows = [
            polled | {"source": "fine"},
            polled | {"source": "quiet", "last_post_at": now - timedelta(hours=25)},
            polled | {"source": "broken", "last_error": "500"},
            polled | {"source": "removed", "last_error": "500"},
        ]
        db.upsert("sources", rows)
    sources = [
        {"kind": "folder", "path": name, "name": name} for name in ("fine", "quiet", "broken")
    ]
    text = words(home, msgspec.convert({"sources": sources}, Settings))

    assert re.findall(r"The source (.*?)\.", text) == ["broken is failing", "quiet has gone silent"]


def test_the_page_is_bounded_and_says_what_it_left_out(tmp_path, monkeypatch):
    for limit, value in {"MAX_TOPICS": 2, "MAX_EVENTS": 2, "MAX_POINTS": 40}.items():
        monkeypatch.setattr(report, limit, value)
    posts = [post for topic in "abc" for post in calm(60, 2, topic=topic)]
    home = make_home(tmp_path, posts, [event(number, number, "c") for number in (45, 48, 50)])
    text = words(home)

    assert [len(topic["day"]) for topic in series(home)] == [20, 20]
    assert re.findall(r"event (c-\d+)", text) == ["c-50", "c-48"]
    assert "2 of 3 topics and the latest 2 of 3 events" in text


def test_the_command_writes_where_it_is_told_without_waiting_for_a_writer(tmp_path):
    home, output = make_home(tmp_path / "home", calm(3)), tmp_path / "new" / "page.html"
    holder = "import sys; from ghvae.store.home import Home\n"
    holder += "with Home(sys.argv[1]).locked(): print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holder, home.path], **pipes) as writer:
        writer.stdout.readline()
        result = CliRunner().invoke(command, ["--home", home.path, "--output", output])

    assert result.stdout == f"{output}\n"
    assert list(output.parent.iterdir()) == [output]
    assert "Still warming up" in output.read_text(encoding="utf-8")


def test_the_draft_of_a_killed_writer_is_cleared(tmp_path):
    home = make_home(tmp_path, calm(3))
    dead, alive = (tmp_path / f".ghvae-report.{pid}.draft" for pid in (2**30, 1))
    dead.touch()
    alive.touch()
    write_report(home, Settings())

    assert list(tmp_path.glob(".ghvae-report.*")) == [alive]


@pytest.mark.parametrize(
    ("output", "message"),
    [("parquet", "is not a file"), ("manifest.json/report.html", "cannot be written")],
)
def test_an_unusable_output_is_named(tmp_path, output, message):
    with pytest.raises(HomeError, match=message):
        write_report(make_home(tmp_path, calm(3)), Settings(), tmp_path / output)


def test_a_missing_home_is_not_created(tmp_path):
    with pytest.raises(HomeError, match="There is no home"):
        write_report(Home(tmp_path / "typo"), Settings())

    assert not list(tmp_path.iterdir())
