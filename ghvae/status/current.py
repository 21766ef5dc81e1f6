"""How a home stands now, for `ghvae status` and for the summary of a run."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from ghvae import sql
from ghvae.alerts.text import counted
from ghvae.export.state import Copies
from ghvae.store.session import Session
from ghvae.tracking.state import Tracked

Row = dict[str, Any]

_EVENT = (
    "event_id, topic, started_on, detected_on, alarmed_at, kind, direction, severity, mark, "
    "title, state, summary"
)
_UNSENT = "select last_error from alerts where status = 'pending' and attempts > 0"


def open_events(db: Session) -> list[Row]:
    return worst_first(db.rows(f"select {_EVENT} from drift_events where ended_on is null"))


def events(db: Session, ids: list[str]) -> list[Row]:
    """Those of the events that still exist, as they now read."""
    if not ids:
        return []
    return worst_first(db.rows(f"select {_EVENT} from drift_events where event_id in ?", [ids]))


def worst_first(found: Iterable[Row]) -> list[Row]:
    """By severity; events that have none follow, the latest first."""
    return sorted(found, key=lambda e: (-(e["severity"] or 0), -e["detected_on"].toordinal()))


def today(db: Session, day: date) -> list[Row]:
    """A row a topic for the open day, the most alarming first."""
    return db.rows(sql.relation("status/today"), {"today": day})


def faults(db: Session) -> list[str]:
    """What steps have left for a person to fix. Each takes its own back once it is fixed."""
    found = [str(failure) for failure in db.load(Copies).failing_copies]
    found += filter(None, [db.load(Tracked).champion_note])
    if db.count("alerts") and (unsent := db.rows(_UNSENT)):
        found.append(f"Not delivered, {counted(len(unsent), 'alert')}: {unsent[0]['last_error']}")
    return found
