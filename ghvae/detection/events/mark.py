"""Record what a person found of an event."""

from typing import Any

from ghvae import sql
from ghvae.detection.events.marks import show_marks
from ghvae.names import unknown
from ghvae.run import Run
from ghvae.store.session import Session

Row = dict[str, Any]


def find_event(db: Session, event_id: str) -> Row:
    """The event, with its mark and note so far."""
    events = db.frame(sql.relation("detection/events/marked"))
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
