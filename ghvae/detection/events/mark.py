"""Record what a person found of an event."""

from typing import Any

from ghvae.detection.events.marks import show_marks
from ghvae.names import unknown
from ghvae.run import Run
from ghvae.store.session import Session

Row = dict[str, Any]

# The mark of a withdrawn event still holds its days, so it can still be changed or removed.
_EVENTS = """
select event_id, coalesce(event.topic, marks.topic) as topic,
    coalesce(event.started_on, marks.started_on) as started_on,
    if(event.event_id is null, marks.ended_on, event.ended_on) as ended_on,
    coalesce(kind, event_kind) as event_kind,
    coalesce(summary, 'The event has been withdrawn.') as summary, marks.mark, marks.note
from drift_events as event full join marks using (event_id)
"""


def find_event(db: Session, event_id: str) -> Row:
    """The event, with its mark and note so far."""
    events = db.frame(_EVENTS)
    found = events.filter(
        event_id=event_id.strip().lower().removeprefix("#").removeprefix("event-")
    )
    if found.is_empty():
        raise unknown("event", event_id, events["event_id"])
    return found.row(0, named=True)


def mark_event(run: Run, event_id: str, mark: str | None, note: str | None = None) -> Row:
    """No `mark` removes the mark and its note. No `note` keeps the note that the event has."""
    with run.home.writing() as db:
        run.check_zone(db)
        event = find_event(db, event_id)
        note = event["note"] if note is None else note.strip() or None
        if mark:
            db.upsert("marks", [event | {"mark": mark, "note": note, "marked_at": run.started_at}])
        else:
            db.delete("marks", "event_id = ?", [event["event_id"]])
        show_marks(db, [event["event_id"]])
    return event
