import json
import re
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import msgspec
import pytest
from click.testing import CliRunner
from markupsafe import Markup

from ghvae.cli.report import report as command
from ghvae.config import Settings
from ghvae.errors import HomeError, InputError
from ghvae.ingest.files import Demo
from ghvae.report import content, views
from ghvae.report.facts import Scope
from ghvae.report.step import write_report
from ghvae.store.home import Home
from tests.report.homes import calm, chatter, day, event, make_home


def html(home, settings=None, **scope):
    path = write_report(home, settings or Settings(), home.path / "page.html", Scope(**scope))
    return path.read_text(encoding="utf-8")


def each_view(home, settings=None, **scope):
    """The text of each view, by its address."""
    page = html(home, settings, **scope).partition("</main>")[0]
    _, *parts = re.split(r'<div class="view" data-name="(.*?)".*?>', page)
    return {
        name: Markup(body).striptags() for name, body in zip(parts[::2], parts[1::2], strict=True)
    }


def words(home, settings=None, **scope):
    return each_view(home, settings, **scope)["overview"]


def series(home, **scope):
    return json.loads(re.search(r'id="series">(.*?)</script>', html(home, **scope))[1])


def test_what_is_broken_leads_then_what_recovers_has_lasted_and_has_recovered(tmp_path):
    going = {"ended_on": None}
    events = [
        event(22, 22, "over", severity=900),
        event(29, 29, "small", severity=20, **going),
        event(27, 29, "large", severity=300, p_value=0.004, **going),
        event(20, 29, "mending", severity=800, state="recovering", **going),
        event(8, 28, "lasting", severity=700, state="new_normal"),
        event(29, 29, "praised", severity=999, direction="up", **going),
    ]
    names = [one["topic"] for one in events] + ["calm"]
    home = make_home(tmp_path, [post for n in names for post in calm(30, 5, topic=n)], events)
    shown = each_view(home)
    text, topics = shown["overview"].split(" Topics ")

    assert text.startswith("large needs attention: Trouble at large (and 1 more) 3 to 30 Mar 2024")
    assert re.findall(r"(\w+) · (Open|Recovering|New normal|Recovered) ·", text) == [
        *(("large", "Open"), ("small", "Open"), ("mending", "Recovering")),
        *(("lasting", "New normal"), ("over", "Recovered"), ("praised", "Open")),
    ]
    assert re.findall("Needs attention|Recovering|Had an event|Quiet", topics) == [
        *["Needs attention"] * 2,
        *("Recovering", *["Had an event"] * 3, "Quiet"),
    ]
    assert "Open · since 28 Mar 2024" in shown["event-large-27"]
    assert "Borderline evidence. About 1 in 250 ordinary days" in shown["event-large-27"]
    assert "Strong evidence" in shown["event-small-29"]
    for topics, headline in {
        ("mending", "lasting", "over"): "mending is recovering: Trouble at mending",
        ("lasting", "over"): "lasting has a lasting change: Trouble at lasting",
        ("over", "calm"): "Nothing is broken, after 1 event in the 28 days to 30 Mar 2024",
    }.items():
        assert words(home, topics=topics).startswith(headline)


def test_a_flood_of_negative_posts_is_not_called_borderline(tmp_path):
    counts = {"flood": (971, 49), "busy": (200, 49), "handful": (12, 1)}
    events = [
        event(29, 29, topic, p_value=0.002, severity=n, negative_during=n, expected_negative=usual)
        for topic, (n, usual) in counts.items()
    ]
    posts = [post for topic in counts for post in calm(30, 5, topic=topic)]
    listed = " ".join(each_view(make_home(tmp_path, posts, events)).values())
    assert re.findall(r"(\w+) evidence", listed) == ["Clear", "Borderline", "Borderline"]


def test_a_report_of_one_topic_is_the_same_as_if_the_home_had_no_other(tmp_path):
    own = calm(30, 8) + chatter(20, 30, mood=-0.6, extra="battery fire")
    other = calm(40, 8, topic="rival") + chatter(21, 30, "rival", mood=-0.6, extra="secret recall")
    failing = [{"source": "rival feed", "last_error": "500"}]
    sources = [{"kind": "folder", "path": "in", "name": "rival feed"}]
    settings = msgspec.convert({"sources": sources}, Settings)
    alone = make_home(tmp_path / "alone", own, [event(20, 20)])
    shared = make_home(
        tmp_path / "shared", own + other, [event(20, 20), event(21, 21, "rival")], sources=failing
    )
    assert {"secret recall", "rival feed"} <= set(
        re.findall("secret recall|rival feed", html(shared, settings))
    )

    for period in ({}, {"since": day(17), "until": day(23)}):
        pages = [html(home, settings, topics=("acme",), **period) for home in (alone, shared)]
        first, second = (re.sub(r"Written .*", "", page) for page in pages)
        assert "battery fire" in first
        assert first.splitlines() == second.splitlines()


def test_a_chosen_period_has_its_own_events_only_and_draws_each_of_them_whole(tmp_path):
    events = [event(10, 10), event(58, 63), event(70, 70)]
    home = make_home(tmp_path, calm(80, 2), events)
    week = {"since": day(55), "until": day(61)}
    shown = each_view(home, **week)

    assert shown["overview"].startswith("acme: 1 event from 25 Apr to 1 May 2024")
    assert [name for name in shown if name.startswith("event-")] == ["event-acme-58"]
    assert len(series(home, **week)[0]["day"]) == 42 + 9
    assert "1 event from 25 Apr to 1 May 2024" in words(home, until=day(61))
    assert "2 events from 25 Apr to 19 May 2024" in words(home, since=day(55))
    assert "acme: No posts from 1 to 7 Jan 2020" in words(home, until=date(2020, 1, 7))


@pytest.mark.parametrize(
    ("scope", "message"),
    [
        ({"topics": ("Acne",)}, "The nearest is 'acme'"),
        ({"since": day(2), "until": day(1)}, "before it begins"),
        ({"until": date(1, 1, 2)}, "Check the year"),
    ],
)
def test_an_unknown_topic_or_an_impossible_period_is_named(tmp_path, scope, message):
    with pytest.raises(InputError, match=message):
        html(make_home(tmp_path, calm(3, 1)), **scope)


def test_a_report_for_a_client_does_not_replace_the_homes_own(tmp_path, monkeypatch):
    home = make_home(tmp_path / "home", calm(10, 2, topic="A/B & co"))
    monkeypatch.chdir(tmp_path)
    arguments = ["--home", home.path, "--topic", "A/B & co", "--since", "2024-03-04"]
    result = CliRunner().invoke(command, arguments)

    assert result.stdout == f"{tmp_path / 'report_A-B-co_2024-03-04_2024-03-10.html'}\n"
    assert not (home.path / "report.html").exists()


def test_the_homes_report_is_rewritten_only_when_what_it_shows_has_changed(tmp_path):
    home = make_home(tmp_path, calm(12, 5), [event(10, 10)])

    def rewritten(settings=Settings()):  # noqa: B008
        before = path.stat().st_ino
        return write_report(home, settings).stat().st_ino != before

    path = write_report(home, Settings())
    with home.writing() as db:
        db.upsert("runs", [{"run_id": "1"}])
        db.upsert("drift_hours", [{"topic": "an hour without posts"}])
    assert not rewritten()
    with home.writing() as db:
        db.update("drift_events", {"mark": "'real'"}, "true")
    assert rewritten()
    assert rewritten(Settings(min_posts=9))
    path.write_text("something else")
    assert rewritten(Settings(min_posts=9))


def test_marks_notes_and_known_days_are_shown_and_what_is_explained_needs_no_attention(tmp_path):
    posts = [post for topic in ("real", "false", "launch") for post in calm(12, 5, topic=topic)]
    events = [
        event(10, 10, "real", mark="real", note="Ticket 41", severity=1),
        event(10, 10, "false", mark="false-alarm", severity=8),
        event(10, 10, "launch", severity=9),
    ]
    known = [{"topic": "launch", "day": day(10), "alert": False, "note": "Keynote"}]
    home = make_home(tmp_path, posts, events, marked_days=known)
    text = words(home).split(" Topics ")[0]

    assert text.startswith("Nothing is broken, after 1 event")
    assert re.findall("Marked real|Marked a false alarm|Known day|Note: \\w+", text) == [
        *("Marked real", "Note: Ticket", "Known day", "Note: Keynote", "Marked a false alarm")
    ]
    assert [topic["known"] and topic["known"].index(1) for topic in series(home)] == [
        None,
        10,
        None,
    ]


def test_a_surge_without_sentiment_is_shown_by_its_counts(tmp_path):
    posts = calm(12, 5, sentiment=None) + chatter(11, 90, sentiment=None, extra="power cut")
    counts = {"posts_during": 95, "expected_posts": 5.2, "signals": ["volume"]}
    surge = event(11, 11, kind="surge", direction="busy", size=None, **counts)
    text = each_view(make_home(tmp_path, posts, [surge]))["event-acme-11"]

    assert "All posts95 against 5.2 expected" in text
    assert "power cut" in text


def test_a_calm_period_points_to_earlier_events(tmp_path):
    text = words(make_home(tmp_path, calm(40, 5), [event(10, 10)]))

    assert "No event in the 28 days to 9 Apr 2024" in text
    assert "The latest events ▼ Trouble at acme acme · Recovered · 11 Mar 2024" in text


def test_a_new_topic_does_not_hide_the_events_of_those_that_ended(tmp_path):
    new = [post for number in range(100, 103) for post in chatter(number, 5, "new")]
    text = words(make_home(tmp_path, calm(30, 5) + new, [event(28, 29)]))

    assert "The latest event, from 29 to 30 Mar 2024, was in acme: Trouble at acme" in text


def test_a_card_gives_the_means_of_its_event_and_needs_no_words(tmp_path):
    fall = event(10, 10, size=-0.9, mean_before=0.3, mean_during=-0.32, title=None, summary=None)

    home = make_home(tmp_path, calm(12, 5), [fall])
    assert "Mean sentiment+0.30 → −0.32" in each_view(home)["event-acme-10"]
    with home.writing() as db:
        db.update("topics", {"scale": "'scores 1 to 5'"}, "true")

    assert "Mean rating3.6★ → 2.4★" in each_view(home)["event-acme-10"]


def test_a_period_that_could_not_be_judged_is_not_called_calm(tmp_path):
    home = make_home(tmp_path, calm(30, 5))
    with home.writing() as db:
        db.update("drift_scores", {"p_value": "null", "status": "'sparse'"}, "true")

    assert "Too few posts to judge the mood in the 28 days" in words(home)


def test_a_calm_period_says_when_few_of_its_days_were_judged(tmp_path):
    yesterday = (datetime.now(UTC).date() - day(0)).days - 1
    posts = [post for back in range(8) for post in chatter(yesterday - back, 5)]
    text = words(make_home(tmp_path, posts))

    assert "No event in the last 28 days" in text
    assert "could be judged on only 12% of those days" in text


def test_a_topic_whose_posts_stopped_keeps_its_chart_and_needs_no_attention(tmp_path):
    recent = [post for number in range(2000, 2010) for post in chatter(number, 5, "new")]
    home = make_home(tmp_path, calm(12, 5) + recent, [event(11, 11, ended_on=None)])

    assert "Needs attention" not in words(home)
    assert "acme Last post on 12 Mar 2024 No posts" in words(home)
    assert [len(topic["day"]) for topic in series(home)] == [12, 10]


def test_a_topic_whose_first_day_has_not_ended_is_warming_up(tmp_path):
    with Home(tmp_path).writing() as db:
        db.upsert("topics", [{"topic": "acme", "first_day": day(0), "last_day": day(0)}])
        db.upsert("segments", [{"topic": "acme", "day": day(0), "n_posts": 3, "n_scored": 3}])

    assert "Warming up: acme." in words(Home(tmp_path))


def test_a_topic_that_is_warming_up_shows_how_far_it_is(tmp_path):
    assert "3 of the 7 days that it takes" in each_view(make_home(tmp_path, calm(3)))["topic-acme"]


def test_a_summary_spells_its_dates_like_the_page(tmp_path):
    home = make_home(tmp_path, calm(12, 5), [event(10, 10, summary="It fell on 2024-03-11.")])

    assert "It fell on 11 Mar 2024." in words(home)


def test_only_simulated_data_is_called_simulated(tmp_path):
    home = make_home(tmp_path, calm(3))
    assert "Simulated" not in html(home)
    with home.writing() as db:
        db.save(Demo("2024-03-03"))

    assert "Simulated data" in html(home)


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
    monkeypatch.setattr(views, "MAX_TOPICS", 2)
    monkeypatch.setattr(views, "MAX_EVENTS", 2)
    monkeypatch.setattr(content, "MAX_POINTS", 40)
    posts = [post for topic in "abc" for post in calm(60, 2, topic=topic)]
    home = make_home(tmp_path, posts, [event(number, number, "c") for number in (45, 48, 50)])
    shown = each_view(home)

    assert [len(topic["day"]) for topic in series(home)] == [20, 20]
    assert sum(name.startswith("event-") for name in shown) == 2
    assert shown["events"].count("Trouble at c c ·") == 3
    assert "room for the details of only some topics and events" in html(home)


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
