"""Keep people's marks on the events, though rescoring may join, withdraw and find them anew."""

from ghvae import sql
from ghvae.store.transaction import Transaction


def pass_marks_on(db: Transaction) -> None:
    """Give the mark of a withdrawn event to the first unmarked one on its days."""
    if db.count("marks") and len(moved := db.frame(sql.relation("detection/events/successors"))):
        db.delete("marks", "event_id in (select old_id from moved)", moved=moved)
        db.upsert("marks", moved.drop("old_id"))
        show_marks(db, moved["event_id"].to_list())


def show_marks(db: Transaction, event_ids: list[str]) -> None:
    """Copy these events' marks and notes to `drift_events`."""
    own = "from marks where marks.event_id = drift_events.event_id"
    values = {name: f"(select marks.{name} {own})" for name in ("mark", "note")}
    db.update("drift_events", values, "list_contains($ids, event_id)", {"ids": event_ids})
