from datetime import UTC, datetime, time, timedelta

import pytest

from ghvae.alerts.outbox import catch_up, queue_alerts, queue_failure
from ghvae.alerts.settings import WEEKDAYS, Rule
from ghvae.store.judged_days import note_judged_days
from tests.alerts.alerting import NOW, ago, event, outbox, put, remove, run, sending_to, told
from tests.loopback import Webhook


def surge(days_ago=0, **columns):
    about = {"kind": "surge", "signals": ["negative"], "ended_on": None}
    return event(columns.pop("event_id", "e1"), days_ago, **about | columns)


def hour(days_ago, at, posts):
    start = datetime.combine(ago(days_ago), time(at), UTC)
    counts = {"n_posts": posts, "n_negative": posts, "expected_posts": 5, "expected_negative": 1}
    return {"topic": "phones", "day": ago(days_ago), "hour": start, "status": "surge"} | counts


def rule(hook, **conditions):
    return Rule(urls=[hook.apprise_url], **conditions)


def test_an_event_alerts_once_however_long_it_lasts(home, hook):
    put(home, "drift_events", event("e1", 2, ended_on=None))
    assert run(home, hook) == 1
    put(home, "drift_events", event("e1", 2, ended_on=None, state="recovering", severity=90.0))
    assert run(home, hook) == 0
    assert [message["title"] for message in hook.messages] == ["Cannot log in (phones)"]
    assert hook.messages[0]["message"].startswith("Summary of e1.")


def test_a_backfill_sends_no_old_news(home, hook):
    put(home, "drift_events", event("old", 8), event("open", 400, topic="tv", ended_on=None))
    put(home, "drift_scores", {"topic": "tv", "day": ago(399), "status": "drift"})
    assert run(home, hook) == 0
    assert outbox(home) == []


def test_an_old_event_that_still_drifts_is_news(home, hook):
    put(home, "drift_events", event("e1", 10, ended_on=None))
    put(home, "drift_scores", {"topic": "phones", "day": ago(1), "status": "drift"})
    assert run(home, hook) == 1


def test_an_event_that_rescoring_renames_is_not_told_again_but_a_repeat_is(home, hook):
    put(home, "drift_events", event("e1", 6))
    run(home, hook)
    remove(home, "drift_events")
    put(home, "drift_events", event("e2", 5), event("e3", 1))
    assert run(home, hook) == 1
    assert "Summary of e3" in hook.messages[-1]["message"]


def test_an_event_that_rescoring_withdraws_is_not_sent(home, hook):
    put(home, "drift_events", event("e1", 1))
    queue_alerts(home, sending_to(hook))
    remove(home, "drift_events")
    assert run(home, hook) == 0
    put(home, "drift_events", event("e1", 1))
    assert run(home, hook) == 1


def test_an_incident_that_grows_and_ends_takes_a_handful_of_alerts(home, hook):
    put(home, "topics", {"topic": "phones", "scale": "scores 1 to 5"})
    for severity in (20, 60, 100, 900, 1_000, 14_000):
        put(home, "drift_events", surge(6, latest_day=ago(0), severity=float(severity)))
        run(home, hook)
    means = {"mean_before": 0.1, "mean_during": -0.8, "severity": 14_000.0}
    put(home, "drift_events", surge(6, ended_on=ago(3), latest_day=ago(3), **means))
    assert [run(home, hook), run(home, hook)] == [1, 0]
    assert [(sent["alert"], sent["severity"]) for sent in hook.messages] == [
        *(("event", 20), ("escalation", 100), ("escalation", 1_000), ("recovery", 14_000))
    ]
    assert "1,000 posts beyond the usual, against 100" in hook.messages[2]["message"]
    assert hook.messages[3]["title"] == "Recovered: Cannot log in (phones)"
    assert hook.messages[3]["message"].startswith(
        "It lasted 4 days, with 14,000 posts beyond the usual. It cost 1.80 stars"
    )


def test_a_new_normal_closes_an_incident_and_a_relapse_opens_one_again(home, hook):
    lasting = event("e2", 1, topic="tv", ended_on=None)
    for events in (
        [surge(1), lasting],
        [surge(1, ended_on=ago(1)), lasting | {"ended_on": ago(1), "state": "new_normal"}],
        [surge(1, latest_day=ago(0))],
    ):
        put(home, "drift_events", *events)
        run(home, hook)
    assert [sent["title"].removesuffix(")") for sent in hook.messages[2:]] == [
        "Recovered: Cannot log in (phones",
        "New normal: Cannot log in (tv",
        "Back again: Cannot log in (phones",
    ]


def test_praise_and_muted_themes_page_nobody_who_has_not_asked(home, hook):
    put(home, "themes", {"theme_id": "t1", "muted": True})
    put(home, "drift_events", surge(direction="up"), event("e2", 1, theme_id="t1"))
    with Webhook() as fans:
        run(home, hook, rules=[rule(hook, topics=["phones"]), rule(fans, directions=["up"])])
    assert (told(hook), told(fans)) == ([], [("event", "e1")])


def test_an_alert_about_one_theme_does_not_stand_for_another(home, hook):
    put(home, "drift_events", surge(theme_id="login"))
    run(home, hook)
    remove(home, "drift_events")
    put(home, "drift_events", surge(event_id="e2", theme_id="casting"))
    run(home, hook)
    assert sorted(told(hook)[1:]) == [("event", "e2"), ("withdrawal", "e1")]
    assert "log in" not in str(outbox(home))


def test_what_an_upgrade_or_a_rescore_finds_in_judged_days_is_old(home, hook):
    topic = {"topic": "phones", "scored_through": ago(1), "last_day": ago(0)}
    put(home, "topics", topic, topic | {"topic": "late", "last_day": ago(3)})
    with home.writing() as db:
        note_judged_days(db)
    put(home, "drift_events", surge(1), event("e2", 1, topic="late"))
    put(home, "drift_hours", hour(1, 23, 50), hour(0, 0, 1))
    run(home, hook)
    assert told(hook) == [("event", "e2")]
    put(home, "drift_hours", hour(0, 1, 50))
    run(home, hook)
    assert told(hook)[1:] == [("event", "e1")]


def test_what_an_upgrade_changes_is_no_escalation_recovery_or_withdrawal(home, hook):
    put(home, "drift_events", surge(1), surge(1, event_id="e2", topic="tv"))
    put(home, "drift_events", surge(1, event_id="e3", topic="radio"))
    run(home, hook)
    remove(home, "drift_events")
    put(home, "drift_events", surge(1, severity=5_000.0), event("e2", 1, topic="tv"))
    with home.writing() as db:
        catch_up(db, sending_to(hook))
    assert run(home, hook) == 0
    put(home, "drift_events", surge(1, ended_on=ago(1)))
    run(home, hook)
    assert told(hook)[3:] == [("recovery", "e1")]


@pytest.mark.parametrize("new_id", ["e1", "e2"])
def test_a_fall_that_turns_into_a_rise_is_corrected_where_it_was_told(home, hook, new_id):
    with Webhook() as rises:
        rules = [rule(hook, directions=["down"]), rule(rises, directions=["up"])]
        put(home, "drift_events", event("e1", 1))
        run(home, rules=rules)
        remove(home, "drift_events")
        put(home, "drift_events", event(new_id, 1, direction="up"))
        assert [run(home, rules=rules), run(home, rules=rules)] == [2, 0]
    assert told(hook) == [("event", "e1"), ("correction", new_id)]
    assert told(rises) == [("event", new_id)]
    assert "told of a fall" in hook.messages[1]["message"]
    assert hook.messages[1]["follows"] == "e1"


def test_an_event_that_goes_is_withdrawn_once_and_told_again_if_it_returns(home, hook):
    put(home, "drift_events", event("e1", 1))
    run(home, hook)
    remove(home, "drift_events")
    assert [run(home, hook), run(home, hook)] == [1, 0]
    put(home, "drift_events", event("e1", 1))
    assert [run(home, hook), run(home, hook)] == [1, 0]
    assert told(hook) == [("event", "e1"), ("withdrawal", "e1"), ("event", "e1")]


def test_an_old_alert_is_not_withdrawn(home, hook):
    put(home, "drift_events", event("e1", 1))
    run(home, hook)
    put(home, "alerts", outbox(home)[0] | {"created_at": NOW - timedelta(days=8)})
    remove(home, "drift_events")
    assert run(home, hook) == 0


def test_known_days_and_marks_silence_an_event_until_it_outlasts_them(home, hook):
    put(home, "marked_days", {"topic": "phones", "day": ago(1), "alert": False})
    put(home, "drift_events", surge(1), event("e2", 1, topic="tv", mark="expected"))
    put(home, "drift_hours", hour(1, 12, 50), hour(0, 0, 1))
    assert run(home, hook) == 0
    put(home, "drift_hours", hour(0, 1, 50))
    assert run(home, hook) == 1


def test_each_rule_gets_its_own_events_with_fields(home, hook):
    rose = event("e2", 1, topic="Acme", direction="busy")
    put(home, "drift_events", event("e1", 2), rose, event("e3", 0, topic="Acme"))
    with Webhook() as acme:
        rules = [rule(hook, directions=["down"]), rule(acme, topics=["acme"], failures=True)]
        queue_failure(home, sending_to(rules=rules), "ingest", "It broke.")
        run(home, rules=rules)
    assert told(hook) == [("event", "e1"), ("event", "e3")]
    assert told(acme) == [("failure", None), ("event", "e2"), ("event", "e3")]
    fields = acme.messages[1]
    assert (fields["topic"], fields["direction"], fields["severity"]) == ("Acme", "busy", 20)
    assert (fields["event_title"], fields["state"]) == ("Cannot log in", "recovered")


def test_an_event_that_grows_into_a_rule_reaches_it_but_not_a_new_destination(home, hook):
    with Webhook() as pager, Webhook() as new:
        rules = [rule(pager, min_severity=50, kinds=["surge"])]
        put(home, "drift_events", surge())
        run(home, hook, rules=rules)
        assert told(pager) == []
        put(home, "drift_events", surge(severity=60.0))
        assert [run(home, hook, new, rules=rules), run(home, hook, new, rules=rules)] == [1, 0]
    assert (told(hook), told(pager), told(new)) == ([("event", "e1")], [("event", "e1")], [])


def test_a_rule_for_surges_takes_one_that_the_mood_has_joined(home, hook):
    both = surge(1, kind="spike", signals=["mood", "negative"])
    busy = event("e3", 1, topic="b", kind="surge", signals=["volume"], direction="busy")
    put(home, "drift_events", both, event("e2", 1, topic="a", kind="spike"), busy)
    with Webhook() as volume:
        rules = [rule(hook, kinds=["surge"], directions=["down"])]
        run(home, rules=[*rules, rule(volume, directions=["busy"])])
    assert (told(hook), told(volume)) == ([("event", "e1")], [("event", "e3")])


def test_a_q_value_holds_back_only_changes_of_mood(home, hook):
    moods = event("e2", 1, topic="a"), event("e3", 1, topic="b")
    put(home, "drift_events", surge(1, signals=["mood", "negative"]), *moods)
    q_values = {"phones": 0.9, "a": 0.4, "b": 0.01}
    put(
        home,
        "drift_scores",
        *({"topic": topic, "day": ago(1), "q_value": q} for topic, q in q_values.items()),
    )
    run(home, rules=[rule(hook, max_q_value=0.05)])
    assert {sent["event_id"]: sent["q_value"] for sent in hook.messages} == {"e1": 0.9, "e3": 0.01}


def test_many_topics_that_alarm_together_make_one_message(home, hook):
    events = [event(f"e{n}", 1, topic=f"t{n}", severity=float(n)) for n in range(30)]
    put(home, "drift_events", *events)
    with Webhook() as one:
        rules = [rule(one, topics=["t3"])]
        assert [run(home, hook, rules=rules), run(home, hook, rules=rules)] == [30, 0]
    (message,) = hook.messages
    assert message["title"] == "30 events in 30 topics at once"
    assert message["message"].startswith("Cannot log in (t29). Summary of e29.")
    assert len(message["events"]) == 30
    assert told(one) == [("event", "e3")]


def test_the_digest_goes_once_a_week_and_keeps_to_each_rules_topics(home, hook):
    def days(topic, first, last):
        return [
            {"topic": topic, "day": ago(n), "n_posts": 10, "mean_sentiment": 0.5 - 0.25 * (n <= 7)}
            for n in range(last, first + 1)
        ]

    put(home, "drift_events", event("e1", 7, mark="expected"), event("old", 9))
    put(home, "drift_scores", *days("phones", 20, 2), *days("Acme", 20, 2))
    put(home, "topics", {"topic": "phones", "scale": "scores 1 to 5"})
    themes = {"old": (-0.6, 400, (12, 3)), "new": (-0.4, 4, (3,)), "praise": (0.7, 400, (3,))}
    for title, (mean, age, days_ago) in themes.items():
        theme = {"theme_id": title, "topic": "phones"}
        about = {"founded_at": NOW - timedelta(age), "praise": mean > 0}
        put(home, "themes", theme | {"title": title, **about})
        counts = {"n_scored": 5, "mean_sentiment": mean}
        put(home, "theme_days", *(theme | counts | {"day": ago(n), "n_posts": n} for n in days_ago))
    release = {"version": "4.2", "first_seen": ago(4), "n_posts": 31, "verdict": "worse"}
    put(home, "releases", release | {"topic": "phones", "title": "new"})
    with Webhook() as acme, Webhook() as pager:
        rules = [rule(acme, topics=["Acme"]), rule(pager, digest=False)]
        settings = {"digest": WEEKDAYS[NOW.weekday()].title(), "rules": rules}
        assert run(home, hook, **settings) == 0  # yesterday is not scored yet
        put(home, "drift_scores", *days("phones", 1, 1), *days("Acme", 1, 1))
        assert [run(home, hook, **settings), run(home, hook, **settings)] == [1, 0]
    (everything,), (own,) = hook.messages, acme.messages
    assert everything["message"].startswith("1 event in 2 topics, with 140 posts.")
    assert "phones, recovered: Cannot log in. Summary of e1." in everything["message"]
    assert everything["message"].split("\n\n")[2:7] == [
        "Top complaints:\nphones: new (3 posts, 0 the week before)\n"
        "phones: old (3 posts, 12 the week before)",
        "New themes:\nphones: new (3 posts, 0 the week before)",
        "Releases:\nphones 4.2 (31 posts) is worse than other versions: new",
        "Against the week before:\nAcme: mean sentiment +0.50 → +0.25; posts 70 → 70.\n"
        "phones: 4.0 → 3.5 stars; posts 70 → 70.",
        "How the events of the week before ended:\nphones, recovered after 1 day: Cannot log in",
    ]
    assert "Acme: mean sentiment +0.50 → +0.25; posts 70 → 70." in own["message"]
    assert "phones" not in str(own)
    assert pager.messages == []
