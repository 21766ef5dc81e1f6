import pytest

from ghvae.config import settings_from
from ghvae.detection.events.mark import mark_event
from ghvae.errors import SettingsError
from ghvae.flows.pipeline import update
from ghvae.flows.runs import running
from ghvae.store.home import Home
from tests.pipeline import between, configure, day, simulated
from tests.segments.homes import load, rows

MARKED = "select topic, day, learn, alert, note from marked_days order by all"


def test_known_days_are_marked_and_only_the_days_from_them_on_are_scored_again(tmp_path):
    load(tmp_path, simulated(20, "ab"), score=True)
    launch = f'[[known_days]]\ntopic = "a"\nfirst_day = {day(15)}\nlast_day = {day(16)}\n'
    configure(tmp_path, f'{launch}note = "Launch"\n[[known_days]]\nfirst_day = {day(50)}')
    assert load(tmp_path, score=True).days_scored == 5
    assert rows(tmp_path, MARKED) == [
        *(("a", day(at), False, False, "Launch") for at in (15, 16)),
        *((topic, day(50), False, False, None) for topic in "ab"),
    ]
    configure(tmp_path, f'{launch}note = "Another note"')
    assert load(tmp_path, score=True).days_scored == 0
    configure(tmp_path, "")
    assert load(tmp_path, score=True).days_scored == 5
    assert rows(tmp_path, MARKED) == []


def test_known_days_that_end_before_they_begin_are_refused():
    with pytest.raises(SettingsError, match="last_day 2024-01-01 is before first_day"):
        settings_from({"known_days": [{"first_day": day(1), "last_day": day(0)}]})


def test_the_mark_of_an_open_event_follows_it_to_its_end(tmp_path):
    posts = simulated(40, shifts=dict.fromkeys((25, 26, 27), -0.6))
    load(tmp_path, between(posts, 0, 25), score=True)
    ((event_id,),) = rows(tmp_path, "select event_id from drift_events where ended_on is null")
    with running(tmp_path, "mark") as run:
        mark_event(run, event_id, "real")
        update(run)
    for first, last in ((26, 35), (36, 39)):
        load(tmp_path, between(posts, first, last), score=True)
    assert rows(tmp_path, MARKED) == [("a", day(at), False, True, None) for at in (25, 26, 27)]


def test_the_mark_of_a_trend_holds_no_days(tmp_path):
    load(tmp_path, simulated(10))
    with Home(tmp_path).writing() as db:
        mark = {"topic": "a", "mark": "false-alarm", "started_on": day(2)}
        trend = mark | {"event_id": "1", "event_kind": "trend", "ended_on": day(8)}
        db.upsert("marks", [trend, mark | {"event_id": "2", "ended_on": day(2)}])
    load(tmp_path)
    assert rows(tmp_path, MARKED) == [("a", day(2), True, True, None)]
