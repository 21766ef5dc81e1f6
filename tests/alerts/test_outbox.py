import errno
import os
from datetime import timedelta

import pytest

from ghvae.alerts.outbox import deliver_alerts, queue_alerts, queue_failure
from ghvae.errors import HomeError
from ghvae.store.manifest import Manifest
from tests.alerts.alerting import NOW, event, outbox, put, remove, run, sending_to
from tests.loopback import Answer, Webhook


def source(hours_silent, **columns):
    return {
        "source": "inbox",
        "first_polled_at": NOW - timedelta(days=90),
        "last_post_at": NOW - timedelta(hours=hours_silent),
        "last_polled_at": NOW,
        "silent_after_hours": 48,
    } | columns


def fill_the_disk(monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Manifest, "save", refuse)


def test_a_failed_delivery_is_retried_only_where_it_failed(home, hook, caplog):
    put(home, "drift_events", event("e1", 1))
    with Webhook() as broken:
        broken.status = 503
        assert run(home, hook, broken) == 0
        assert outbox(home)[0]["last_error"] == "Entry 2 of `alerts.urls` answered 503."
        assert "s3cret" not in f"{outbox(home)} {caplog.text}"
        broken.status = 200
        assert run(home, hook, broken) == 1
    assert len(hook.messages) == len(broken.messages) == 1
    assert outbox(home)[0]["status"] == "sent"


def test_a_destination_that_is_down_repeats_no_escalation_at_the_others(home, hook):
    with Webhook() as broken:
        for severity, status in ((20, 200), (100, 503), (1_000, 503), (1_001, 503), (1_002, 200)):
            put(home, "drift_events", event("e1", 1, ended_on=None, severity=float(severity)))
            broken.status = status
            run(home, hook, broken)
    assert [message["severity"] for message in hook.messages] == [20, 100, 1_000]
    assert [message["severity"] for message in broken.messages] == [20, 1_002]


def test_an_alert_links_to_the_live_report_unless_another_address_is_set(home, hook):
    put(home, "drift_events", event("e1", 1))
    (home.path / "serve.report").write_text("http://127.0.0.1:4300/\n")
    run(home, hook)
    put(home, "drift_events", event("e2", 1, topic="tv"))
    run(home, hook, report_url="https://a.example/r")
    links = [message["url"] for message in hook.messages]
    assert links == ["http://127.0.0.1:4300/#event-e1", "https://a.example/r#event-e2"]


def test_a_dead_destination_is_not_tried_for_every_alert(home, hook):
    put(home, "drift_events", *(event(f"e{n}", 1, topic=f"t{n}") for n in range(4)))
    hook.status = 500
    run(home, hook)
    assert len(hook.requests) == 2
    hook.status = 200
    assert run(home, hook) == 4


def test_a_refused_alert_does_not_hold_up_the_others(home, hook):
    put(home, "drift_events", event("e1", 2), event("e2", 1, topic="tv"))
    hook.fail_next(Answer(400))
    assert run(home, hook) == 1


def test_an_alert_is_given_up_after_a_month(home, hook):
    put(home, "drift_events", event("e1", 1))
    queue_alerts(home, sending_to(hook))
    put(home, "alerts", outbox(home)[0] | {"created_at": NOW - timedelta(days=31)})
    assert run(home, hook) == 0
    assert outbox(home)[0]["status"] == "dropped"


def test_a_post_forgotten_before_delivery_is_not_sent(home, hook):
    put(home, "drift_events", event("e1", 1))
    put(home, "drift_evidence", {"event_id": "e1", "kind": "post", "rank": 1, "item": "private"})
    queue_alerts(home, sending_to(hook))
    remove(home, "drift_evidence")
    assert run(home, hook) == 1
    assert "private" not in f"{outbox(home)} {hook.messages}"


def test_each_silence_alerts_once(home, hook):
    put(home, "sources", source(47), source(500, source="no longer configured"))
    assert run(home, hook) == 0
    put(home, "sources", source(100, last_error="It answered 401."))
    assert [run(home, hook), run(home, hook)] == [1, 0]
    assert "It answered 401." in hook.messages[0]["message"]
    put(home, "sources", source(49))
    assert run(home, hook) == 1


def test_downtime_is_not_silence(home, hook):
    put(home, "sources", source(100, last_polled_at=NOW - timedelta(hours=99)))
    assert run(home, hook) == 0


def test_a_silence_that_ends_before_delivery_is_not_sent(home, hook):
    put(home, "sources", source(100))
    queue_alerts(home, sending_to(hook))
    put(home, "sources", source(0))
    assert run(home, hook) == 0


def test_a_flow_that_keeps_failing_alerts_once_a_day(home, hook):
    def fail(flow):
        queue_failure(home, sending_to(hook), flow, "It broke.")
        return deliver_alerts(home, sending_to(hook))

    assert [fail("ingest"), fail("ingest"), fail("retrain")] == [1, 0, 1]
    put(home, "alerts", outbox(home)[0] | {"created_at": NOW - timedelta(days=1)})
    assert fail("ingest") == 1
    assert hook.messages[0]["title"] == "The ghvae flow ingest failed"


def test_a_full_disk_still_alerts_and_only_once(home, hook, monkeypatch):
    put(home, "drift_events", event("e1", 1))
    queue_alerts(home, sending_to(hook))
    fill_the_disk(monkeypatch)
    for _ in range(2):
        queue_failure(home, sending_to(hook), "ingest", "The disk is full.")
        with pytest.raises(HomeError, match="full"):
            deliver_alerts(home, sending_to(hook))
    assert [message["title"] for message in hook.messages] == ["The ghvae flow ingest failed"]


def test_without_destinations_nothing_is_queued(home):
    put(home, "drift_events", event("e1", 1))
    queue_failure(home, sending_to(), "ingest", "It broke.")
    assert run(home) == 0
    assert outbox(home) == []
