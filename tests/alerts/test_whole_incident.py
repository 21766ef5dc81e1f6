"""An outage, loaded in steps: every surface gives the same state at each."""

import json
import random
from datetime import datetime, time

import polars as pl
from click.testing import CliRunner
from markupsafe import Markup

from ghvae.cli.main import main
from ghvae.status.summary import lines
from tests.alerts.alerting import ago
from tests.pipeline import configure, query, run_steps, saved

USUAL = ("Handy for my bills", "Nice and quick", "The menu is confusing", "Fees are fair")
BROKEN = ("Transfers fail since the update", "My transfers fail", "Transfers fail all day")
OUTAGE = {12: 25, 11: 120, 10: 110, 9: 100, 8: 90}  # further reviews, by days ago
STEPS = {12: "open", 8: "open", 7: "recovering", 2: "recovered"}
HEADLINES = {
    "open": "Acme needs attention: ",
    "recovering": "Acme is recovering: ",
    "recovered": "Acme: Nothing is broken, after 1 event",
}


def reviews():
    draw = random.Random(0)
    usual = [(age, USUAL, (2, 4, 4, 5, 5)) for age in range(50, 1, -1) for _ in range(10)]
    angry = [(age, BROKEN, (1, 1, 2)) for age, posts in OUTAGE.items() for _ in range(posts)]
    return pl.DataFrame(
        {
            "id": number,
            "created_at": datetime.combine(ago(age), time(draw.randrange(24), number % 60)),
            "topic": "Acme",
            "text": f"{draw.choice(texts)}. Ticket {number}",
            "rating": draw.choice(stars),
        }
        for number, (age, texts, stars) in enumerate(usual + angry)
    )


def test_run_status_explain_the_report_and_the_alerts_agree(tmp_path, hook):
    configure(tmp_path, f'alerts.urls = ["{hook.apprise_url}"]\nalerts.max_age_days = 14')
    for age, state in STEPS.items():
        so_far = reviews().filter(pl.col("created_at").dt.date() <= ago(age))
        run = run_steps(tmp_path, saved(so_far, tmp_path / "reviews.csv"), report=True)
        (event,) = query(tmp_path, f"from drift_events where latest_day >= '{ago(12)}'").to_dicts()
        assert event["state"] == state

        def asked(*arguments):
            return json.loads(
                CliRunner().invoke(main, [*arguments, "--home", str(tmp_path)]).stdout
            )

        under_way = [(event["event_id"], state)] * (state != "recovered")
        listed = asked("status", "--json")["open_events"]
        assert [(row["event_id"], row["state"]) for row in listed] == under_way
        assert any(event["summary"] in line for line in lines(run)) == bool(under_way)
        why = asked("explain", "Acme", str(event["latest_day"]), "--format", "json")["why"]
        assert why[0].startswith(f"Event {event['event_id']} ({state}")
        page = (tmp_path / "report.html").read_text("utf-8")
        text = Markup(page[page.index("<body>") : page.index("<script ")]).striptags()
        assert f" · {state.capitalize()} " in text
        assert HEADLINES[state] in text

    assert [sent["alert"] for sent in hook.messages] == ["event", "escalation", "recovery"]
    assert all("transfers fail" in sent["title"].lower() for sent in hook.messages)
    assert "It lasted 5 days" in hook.messages[2]["message"]
    assert " stars" in hook.messages[0]["message"].splitlines()[0]
