import json
import re
import subprocess
import sys

import polars as pl
import pytest
from click.testing import CliRunner

from ghvae.cli.main import main
from tests.pipeline import configure, query, run_steps, saved
from tests.report.homes import calm, chatter, day

SETTINGS = """
[[known_days]]
first_day = 2024-03-30
note = "Keynote"

[[exclude]]
name = "airdrops"
words = ["airdrop"]
"""


def load(home, posts):
    frame = pl.DataFrame(posts, infer_schema_length=None).drop("day", "intensity")
    run_steps(home, saved(frame.rename({"sentiment": "score"}), home.with_suffix(".parquet")))
    return home


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Day 32 is busy with news, day 35 has three posts, and day 39 is a crisis."""
    posts = [post for post in calm(42, 60) if post["day"] != day(35)] + chatter(35, 3)
    for number in range(33):  # a subject that comes up now and then, as news that is no breakout
        for post in [post for post in posts if post["day"] == day(number)][: number % 3 * 3]:
            post["text"] += " new logo"
    posts += chatter(32, 7, extra="new logo \x1b[2J\n", reach=900)
    posts += chatter(30, 50, mood=-0.9, extra="airdrop")
    posts += chatter(39, 90, mood=-0.6, extra="battery fire")
    posts = [post | {"url": f"https://example.com/{post['id']}"} for post in posts]
    path = tmp_path_factory.mktemp("explain") / "home"
    configure(path, SETTINGS)
    return load(path, posts)


def explain(home, *arguments, code=0):
    result = CliRunner().invoke(main, ["explain", *map(str, arguments), "--home", str(home)])
    assert result.exit_code == code, result.output
    return result.output


def answer(home, *arguments):
    return json.loads(explain(home, "acme", *arguments, "--format", "json"))


def test_a_day_without_an_alarm_has_its_subject_and_what_would_have_raised_one(home):
    text = explain(home, "acme", day(32))
    (score,) = query(home, f"from drift_scores where day = '{day(32)}'").to_dicts()

    assert text.startswith("acme, 2 Apr 2024\n67 posts. Against 27 days, 5 Mar to 1 Apr 2024:")
    assert "There was no alarm." in text
    assert re.search(r"In the posts' words\n  .*(?i:new logo)", text)
    assert "(reach 900) https://example.com/" in text
    assert f"about {score['alarm_negative']} negative posts in the day" in text
    assert f"below {score['expected_sentiment'] - score['visible_change']:+.2f}" in text
    assert "\x1b" not in text


def test_what_is_said_to_raise_an_alarm_does_so(home, tmp_path):
    (told,) = answer(home, day(25))["days"]
    below = float(re.search(r"below \+(0\.\d+)", told["mood"])[1])
    missing = told["alarm_negative"] - told["n_negative"]
    posts = [post | {"topic": name} for name in ("sour", "mild", "rush") for post in calm(26, 60)]
    for post in posts:
        drop = {"sour": 1.3, "mild": 0.6, "rush": 0}[post["topic"]] * (post["day"] == day(25))
        post["sentiment"] -= drop * (told["mean_sentiment"] - below)
    posts += chatter(25, round(1.3 * missing), "rush", sentiment=-0.1)
    scores = query(load(tmp_path / "home", posts), f"from drift_scores where day = '{day(25)}'")

    assert scores.filter(topic="sour")["status"].item() == "drift"
    assert scores.filter(topic="mild")["status"].item() != "drift"
    assert scores.filter(topic="rush")["surge_p_value"].item() < 1.2 / 365


def test_an_events_days_get_the_evidence_that_is_stored_for_it(home):
    (event,) = query(home, f"from drift_events where started_on = '{day(39)}'").to_dicts()
    stored = query(home, f"from drift_evidence where event_id = '{event['event_id']}'")
    told = answer(home, day(39), "--to", event["latest_day"])

    def ranked(rows):
        return sorted(rows, key=lambda row: (row["kind"], row["rank"]))

    assert told["alarmed"]
    assert [found["event_id"] for found in told["events"]] == [event["event_id"]]
    assert ranked(told["evidence"]) == ranked(stored.drop("event_id", "topic").to_dicts())
    assert "battery fire" in event["title"].lower()


def test_a_day_in_the_middle_of_an_outage_is_not_called_ordinary(tmp_path):
    outage = [post for number in range(28, 40) for post in chatter(number, 60, mood=-0.6)]
    why = answer(load(tmp_path / "home", calm(40, 8) + outage), day(39))["why"]

    assert re.match(r"Event \w+ \(open, an incident under way\)", why[0])
    assert re.search(r"Mood: The mean was −0.\d+, against \+0.\d+ before the event", why[1])
    assert re.match(r"Counts: 68 posts against [78](.\d)? expected", why[2])
    assert not re.search("no alarm|No surge|No drift", " ".join(why))


def test_a_period_can_be_held_against_a_later_one(home):
    told = answer(home, day(20), "--to", day(22), "--against", day(39), day(40))
    terms = {row["item"]: row for row in told["evidence"] if row["kind"] == "term"}

    assert told["against"] == ["2024-04-09", "2024-04-10"]
    assert told["summary"].endswith("posts a day 105 → 60.")
    assert terms["battery fire"]["during"] == 0
    assert [row["day"] for row in told["days"]] == ["2024-03-21", "2024-03-22", "2024-03-23"]
    assert re.match(r"There was no alarm. The nearest to one was 2\d Mar", told["why"][0])


@pytest.mark.parametrize(
    ("number", "reason"),
    [
        (0, "No other days to compare them with."),
        (3, "Mood: Not judged: it takes 7 of the 28 days before"),
        (29, "Known day (Keynote): it is scored, and sends no alert."),
        (30, "The rule 'airdrops' left out 50 posts."),
        (35, "It had few posts, so 4 to 5 Apr 2024 were judged as one."),
    ],
)
def test_each_cause_of_silence_is_named(home, number, reason):
    assert reason in explain(home, "acme", day(number))


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["Acme", day(9)], 1, "The nearest is 'acme'"),
        (["acme", "2019-01-01"], 1, "has posts from 2024-03-01 to 2024-04-11"),
        (["acme", "03/04/2024"], 2, "%Y-%m-%d"),
        (["acme", day(9), "--to", day(8)], 1, "before it begins"),
        (["acme", day(9), "--against", day(5), day(9)], 1, "overlap"),
        (["acme", day(9), "--against", day(-9), day(-1)], 1, "none to compare with"),
    ],
)
def test_a_question_that_has_no_answer_is_told_why(home, arguments, code, message):
    assert message in explain(home, *arguments, code=code)


def test_it_answers_while_a_run_holds_the_home_and_writes_nothing(home):
    holder = "import sys; from ghvae.store.home import Home\n"
    holder += "with Home(sys.argv[1]).locked(): print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holder, home], **pipes) as writer:
        writer.stdout.readline()
        before = {path: path.stat().st_mtime_ns for path in home.rglob("*")}
        page = explain(home, "acme", day(39), "--format", "html")
        assert {path: path.stat().st_mtime_ns for path in home.rglob("*")} == before

    assert page.startswith("<!doctype html>")
    assert "battery fire" in page
