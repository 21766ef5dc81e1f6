"""Bring drift_events and drift_evidence up to date with drift_scores. Events keep their ids."""

import hashlib
from collections import defaultdict
from datetime import date
from itertools import count
from typing import Any

import polars as pl

from ghvae.steps.score import mood
from ghvae.steps.score.evidence import explain_events
from ghvae.store.transaction import Transaction

Row = dict[str, Any]

# A topic's last event before the scored days may go on, or end, in them.
_REACH = """
select topic, start, coalesce(max(detected_on) filter (detected_on < start), start) as reach
from plan left join drift_events using (topic)
group by topic, start
"""
_UNEXPLAINED = """
select event.*, coalesce(ended_on, built_through) as last_day
from drift_events as event
join topics using (topic)
anti join drift_evidence using (event_id)
order by event_id
"""


def update_events(db: Transaction, plan: pl.DataFrame) -> list[Row]:
    """Return the new events. `plan` has every topic, and the day from which it was scored."""
    reach = db.frame(_REACH, plan=plan)
    stored = db.rows(
        """
        select event.* from drift_events as event left join reach using (topic)
        where reach.reach is null or detected_on >= reach.reach or detected_on < (
            select first_day from topics where topics.topic = event.topic
        )
        """,
        reach=reach,
    )
    taken = set(db.frame("select event_id from drift_events")["event_id"])
    found = _identified(mood.findings(db, reach).to_dicts(), stored, taken)

    start = dict(plan.filter(pl.col("start") <= pl.col("built_through"))["topic", "start"].rows())
    before = {event["event_id"]: event for event in stored}
    settled = {
        event["event_id"]
        for event in found
        if event == before.get(event["event_id"])
        and (event["topic"] not in start or (event["ended_on"] or date.max) < start[event["topic"]])
    }
    stale = [event_id for event_id in before if event_id not in settled]
    for table in ("drift_events", "drift_evidence") if stale else ():
        db.delete(table, "event_id in (select unnest($stale))", {"stale": stale})
    db.upsert("drift_events", [event for event in found if event["event_id"] not in settled])
    db.upsert("drift_evidence", explain_events(db, db.frame(_UNEXPLAINED)))
    return [event for event in found if event["event_id"] not in before]


def _identified(found: list[Row], stored: list[Row], taken: set[str]) -> list[Row]:
    """An event takes the id of a stored one with its detection day, else of one it overlaps."""
    unclaimed = defaultdict(list)
    for event in sorted(stored, key=lambda event: event["detected_on"]):
        unclaimed[event["topic"]].append(event)
    for same in (_same_day, _overlap):
        for event in (event for event in found if "event_id" not in event):
            if old := next((old for old in unclaimed[event["topic"]] if same(event, old)), None):
                event["event_id"] = old["event_id"]
                unclaimed[event["topic"]].remove(old)
    for event in (event for event in found if "event_id" not in event):
        event["event_id"] = next(
            candidate for attempt in count() if (candidate := _new_id(event, attempt)) not in taken
        )
    return found


def _same_day(one: Row, other: Row) -> bool:
    return one["detected_on"] == other["detected_on"]


def _overlap(one: Row, other: Row) -> bool:
    ends = (event["ended_on"] or date.max for event in (one, other))
    return max(one["started_on"], other["started_on"]) <= min(ends)


def _new_id(event: Row, attempt: int) -> str:
    about = f"{event['topic']} {event['detected_on']} {attempt}"
    return hashlib.sha256(about.encode()).hexdigest()[:12]
