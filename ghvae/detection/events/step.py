"""Bring drift_events and drift_evidence up to date with what the signals have found."""

from datetime import date, timedelta
from typing import Any

import polars as pl

from ghvae import sql
from ghvae.detection import silence
from ghvae.detection.events import wording
from ghvae.detection.events.find import find_events
from ghvae.detection.events.identity import identified
from ghvae.detection.events.marks import pass_marks_on
from ghvae.detection.signal import FINDINGS
from ghvae.detection.tables import EVENTS
from ghvae.evidence.step import explain_events
from ghvae.model.arrays import WINDOW_DAYS
from ghvae.store.transaction import Transaction
from ghvae.themes.releases import version_rank
from ghvae.themes.settings import MAX_TITLE

Row = dict[str, Any]

BACKDATED = timedelta(WINDOW_DAYS + 14)  # a new finding begins at most this long before its day
RETURNED = timedelta(21)  # the mood's return from an event is detected at most this long after it

# An event's evidence is found again when one of these changes.
_EXPLAINED = ("started_on", "latest_day", "kind", "direction", "size", "posts_during", "severity")
_ASKED = pl.Schema({**EVENTS.polars(), "words": FINDINGS["words"]})


def update_events(db: Transaction, judged: pl.DataFrame, zone: str) -> list[Row]:
    """Return the new events.

    `judged` has the topics that were judged, each from its `start`, and says whether their closed
    days were `rescored`.
    """
    reach = _reach(db, judged)
    stored = db.frame(sql.relation("detection/events/stored"), reach=reach).to_dicts()
    taken = set(db.frame("select event_id from drift_events")["event_id"])
    found = identified(find_events(db, reach, stored, zone), stored, taken)
    before = {event["event_id"]: event for event in stored}
    marks = {mark["event_id"]: mark for mark in db.rows("select event_id, mark, note from marks")}
    for event in found:
        event |= marks.get(event["event_id"], {})

    if withdrawn := list(before.keys() - {event["event_id"] for event in found}):
        for table in ("drift_events", "drift_evidence"):
            db.delete(table, "event_id in (select unnest($ids))", {"ids": withdrawn})
    # Evidence leaves earlier events out of its comparison, so it needs them stored.
    _store(db, found, before, [name for name in EVENTS.names if name not in ("title", "summary")])
    rescored = dict(judged.filter("rescored")["topic", "start"].rows())
    _explain(db, [event for event in found if _is_stale(event, before, rescored)])
    _add_words(db, found)
    _store(db, found, before, EVENTS.names)
    pass_marks_on(db)
    silence.date_alarms(db, found)
    return [_row(event) for event in found if event["event_id"] not in before]


def _reach(db: Transaction, judged: pl.DataFrame) -> pl.DataFrame:
    """For each topic, the day from which its events are found again. It cuts no event in two."""
    reach = {topic: start - BACKDATED for topic, start in judged["topic", "start"].rows()}
    events = db.frame(sql.relation("detection/events/reach"), judged=judged)
    for topic, first in events.filter("untitled")["topic", "started_on"].rows():
        reach[topic] = min(reach.get(topic, first), first)
    for event in events.filter(pl.col("kind") != "trend").to_dicts():
        if event["last_day"] >= reach[event["topic"]] - RETURNED:
            reach[event["topic"]] = min(reach[event["topic"]], event["started_on"])
    return pl.DataFrame(list(reach.items()), {"topic": pl.String, "reach": pl.Date}, orient="row")


def _is_stale(event: Row, before: dict[str, Row], rescored: dict[str, date]) -> bool:
    old = before.get(event["event_id"], {})
    return (
        not old.get("title")
        or any(event[name] != old[name] for name in _EXPLAINED)
        or event["latest_day"] >= rescored.get(event["topic"], date.max)
    )


def _explain(db: Transaction, events: list[Row]) -> None:
    if events:
        ids = [event["event_id"] for event in events]
        db.delete("drift_evidence", "event_id in (select unnest($ids))", {"ids": ids})
        asked = pl.DataFrame([{name: e.get(name) for name in _ASKED} for e in events], _ASKED)
        asked = asked.filter(pl.col("kind") != "silence").with_columns(last_day="latest_day")
        db.upsert("drift_evidence", explain_events(db, asked.sort("event_id")))


def _add_words(db: Transaction, events: list[Row]) -> None:
    """Give each event its title and summary."""
    if not events:
        return
    leading = db.frame("select event_id, kind, item from drift_evidence where rank = 1")
    items = {(event_id, kind): item for event_id, kind, item in leading.rows()}
    scales = dict(db.frame("select topic, scale from topics").rows())
    chosen = dict(db.frame("select theme_id, title from themes where renamed or followed").rows())
    for event in events:
        own = event["title"] or items.get((event["event_id"], "title"))
        title = chosen.get(event["theme_id"]) or own or wording.plain_title(event)
        event["title"] = title[:MAX_TITLE]
        column, _, value = items.get((event["event_id"], "slice"), "").partition(" = ")
        if version_rank(column) is not None and not event["about"]:
            event["version"] = value
        event["summary"] = wording.summary(event, wording.has_stars(scales[event["topic"]]))


def _store(db: Transaction, events: list[Row], before: dict[str, Row], names: list[str]) -> None:
    """Write the events that differ from the stored ones in any of these columns."""
    changed = [
        _row(event)
        for event in events
        if any(event.get(name) != before.get(event["event_id"], {}).get(name) for name in names)
    ]
    db.upsert("drift_events", pl.DataFrame(changed, EVENTS.polars()))


def _row(event: Row) -> Row:
    return {name: event.get(name) for name in EVENTS.names}
