from datetime import UTC, datetime, time, timedelta

import pytest

from ghvae.alerts.outbox import queue_alerts, queue_failure
from ghvae.alerts.settings import WEEKDAYS, Rule
from ghvae.store.judged_days import note_judged_days
from tests.alerts.alerting import NOW, ago, event, outbox, put, remove, run, sending_to, told
from tests.loopback import Webhook


def surge(days_ago=0, **columns):
    about = {"kind": "surge", "signals": ["negative"], "ended_on": None}
    return event("e1", days_ago, **about | columns)


def hour(days_ago, at, posts):
    start = datetime.combine(ago(days_ago), time(at), UTC)
    counts = {"n_posts": posts, "n_negative": posts, "expected_posts": 5, "expected_negative": 1}
    return {"topic": "phones", "day": ago(days_ago), "hour": start, "status": "surge"} | counts


def rule(hook, **conditions):
    return Rule(urls=[hook.apprise_url], **conditions)


def test_an_event_alerts_once_however_long_it_lasts(home, hook):
    put(home, "drift_events", event("e1", 2, ended_on=None))
    assert run(home, hook) == 1
    put(home, "drift_events", event("e1", 2, ended_on=ago(1), summary="Longer now."))
    assert run(home, hook) == 0
    assert [message["title"] for message in hook.messages] == ["Sentiment drift in phones"]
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


def test_a_surge_that_lasts_and_changes_kind_is_one_alert_until_it_gets_much_worse(home, hook):
    put(home, "drift_events", surge(1))
    put(home, "drift_hours", hour(1, 0, 21))
    assert run(home, hook) == 1
    lasting = surge(1, kind="shift", signals=["negative", "mood"], severity=700.0)
    put(home, "drift_events", lasting)
    put(home, "drift_hours", *(hour(1, at, 31) for at in range(1, 24)))
    assert run(home, hook) == 0
    put(home, "drift_events", lasting | {"severity": 1_000.0})
    put(home, "drift_hours", hour(0, 0, 301))
    assert [run(home, hook), run(home, hook)] == [1, 0]
    assert told(hook) == [("event", "e1"), ("escalation", "e1")]
    assert "1,000 posts beyond the usual, against 20" in hook.messages[1]["message"]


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


def test_an_older_releases_alert_is_neither_repeated_nor_withdrawn(home, hook):
    put(home, "drift_events", event("e1", 1), event("e2", 1, topic="tv"))
    run(home, hook)
    new = dict.fromkeys(["event_kind", "event_direction", "severity", "worst_hour"])
    put(home, "alerts", *(alert | new for alert in outbox(home)))
    remove(home, "drift_events")
    put(home, "drift_events", surge(1, severity=5_000.0))
    assert run(home, hook) == 0
    assert outbox(home)[0]["severity"] == 5_000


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
    rose = event("e2", 1, topic="Acme", direction="up")
    put(home, "drift_events", event("e1", 2), rose, event("e3", 0, topic="Acme"))
    with Webhook() as acme:
        rules = [rule(hook, directions=["down"]), rule(acme, topics=["acme"], failures=True)]
        queue_failure(home, sending_to(rules=rules), "ingest", "It broke.")
        run(home, rules=rules)
    assert told(hook) == [("event", "e1"), ("event", "e3")]
    assert told(acme) == [("failure", None), ("event", "e2"), ("event", "e3")]
    fields = acme.messages[1]
    assert (fields["topic"], fields["direction"], fields["severity"]) == ("Acme", "up", 20)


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
    assert message["title"] == "30 topics alarmed together"
    assert message["message"].startswith("t29: Summary of e29.")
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
    with Webhook() as acme, Webhook() as pager:
        rules = [rule(acme, topics=["Acme"]), rule(pager, digest=False)]
        settings = {"digest": WEEKDAYS[NOW.weekday()].title(), "rules": rules}
        assert run(home, hook, **settings) == 0  # yesterday is not scored yet
        put(home, "drift_scores", *days("phones", 1, 1), *days("Acme", 1, 1))
        assert [run(home, hook, **settings), run(home, hook, **settings)] == [1, 0]
    (everything,), (own,) = hook.messages, acme.messages
    assert everything["message"].startswith("1 event in 2 topics, with 140 posts.")
    assert "phones: Summary of e1." in everything["message"]
    assert "Acme: mean sentiment +0.50 → +0.25; posts 70 → 70." in own["message"]
    assert "phones" not in str(own)
    assert pager.messages == []
