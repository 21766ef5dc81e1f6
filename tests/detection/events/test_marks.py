from ghvae.detection.events.marks import pass_marks_on
from ghvae.store.home import Home
from tests.pipeline import day


def span(event_id, first, last, **more):
    days = {"started_on": day(first), "ended_on": last and day(last)}
    return {"event_id": event_id, "topic": "a", **days, **more}


def test_the_mark_of_a_withdrawn_event_passes_to_one_event_of_its_days_and_sort(tmp_path):
    events = [
        span("first half", 1, 2, kind="spike"),
        span("second half", 4, 5, kind="surge"),
        span("marked", 10, 12, kind="spike"),
        span("other topic", 20, 20, kind="spike", topic="b"),
        span("trend", 15, 60, kind="trend"),
        span("open", 70, None, kind="shift"),
    ]
    marks = [
        span("split", 1, 5, mark="real", note="Outage"),
        span("marked", 10, 10, mark="expected"),
        span("joined", 12, 12, mark="real"),
        span("gone", 20, 20, mark="real"),
        span("redated", 71, 72, mark="false-alarm"),
    ]
    with Home(tmp_path).writing() as db:
        db.upsert("drift_events", events)
        db.upsert("marks", marks)
        pass_marks_on(db)
        shown = db.frame("select event_id, mark, note from drift_events where mark is not null")
        kept = set(db.frame("from marks")["event_id"])
    assert sorted(shown.rows()) == [("first half", "real", "Outage"), ("open", "false-alarm", None)]
    assert kept == {"first half", "marked", "joined", "gone", "open"}
