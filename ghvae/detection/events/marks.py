"""Keep people's marks on the events, though rescoring may join, withdraw and find them anew."""

from ghvae.store.transaction import Transaction

_HEIRS = """
with latest_marks as (
    select distinct on (event.event_id) marks.* replace (event.event_id as event_id),
        marks.event_id as was, event.started_on as heir_started_on
    from marks join drift_events as event using (topic)
    where marks.event_id not in (select event_id from drift_events)
        and event.event_id not in (select event_id from marks)
        and (marks.event_kind is not distinct from 'trend') = (event.kind = 'trend')
        and marks.started_on <= coalesce(event.ended_on, 'infinity')
        and event.started_on <= coalesce(marks.ended_on, 'infinity')
    order by event.event_id, marked_at desc, was
)
select distinct on (was) * exclude (heir_started_on) from latest_marks
order by was, heir_started_on, event_id
"""


def pass_marks_on(db: Transaction) -> None:
    """Give the mark of a withdrawn event to the first unmarked one on its days."""
    if db.count("marks") and len(heirs := db.frame(_HEIRS)):
        db.delete("marks", "event_id in (select was from heirs)", heirs=heirs)
        db.upsert("marks", heirs.drop("was"))
        show_marks(db, heirs["event_id"].to_list())


def show_marks(db: Transaction, event_ids: list[str]) -> None:
    """Copy these events' marks and notes to `drift_events`."""
    own = "from marks where marks.event_id = drift_events.event_id"
    values = {name: f"(select marks.{name} {own})" for name in ("mark", "note")}
    db.update("drift_events", values, "list_contains($ids, event_id)", {"ids": event_ids})
