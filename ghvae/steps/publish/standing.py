"""How a home stands now, for `ghvae status` and for the summary of a run."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from ghvae import sql
from ghvae.store.session import Session

Row = dict[str, Any]

_EVENT = "event_id, topic, started_on, detected_on, alarmed_at, kind, severity, mark, summary"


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
    return list(db.state.get("faults", {}).values())


def notices(db: Session) -> list[str]:
    """The same, for what is only worth knowing."""
    return list(db.state.get("notices", {}).values())
