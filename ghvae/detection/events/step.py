"""Bring drift_events and drift_evidence up to date with what the signals have found."""

from datetime import date, timedelta
from itertools import groupby
from typing import Any

import polars as pl

from ghvae import sql
from ghvae.detection.events import describe, merge
from ghvae.detection.events.identity import identified
from ghvae.detection.events.marks import pass_marks_on
from ghvae.detection.mood import step as mood
from ghvae.detection.signal import FINDINGS, Signal
from ghvae.detection.surge import step as surge
from ghvae.detection.surge.clock import end_of
from ghvae.detection.tables import EVENTS
from ghvae.detection.trend import step as trend
from ghvae.evidence.step import explain_events
from ghvae.model.arrays import WINDOW_DAYS
from ghvae.store.transaction import Transaction

Row = dict[str, Any]

SIGNALS: tuple[Signal, ...] = (mood, surge, trend)
BACKDATED = timedelta(WINDOW_DAYS + 14)  # a new finding begins at most this long before its day

# An event's evidence is found again when one of these changes.
_EXPLAINED = ("started_on", "latest_day", "kind", "direction", "size", "posts_during")

_UNEXPLAINED = """
select *, coalesce(latest_day, ended_on, detected_on) as last_day
from drift_events anti join drift_evidence using (event_id) order by event_id
"""
_STORED = """
select event.* from drift_events as event
left join topics using (topic) left join reach using (topic)
where first_day is null or detected_on < first_day
    or greatest(coalesce(ended_on, date '9999-12-31'), detected_on) >= reach.reach
"""


def update_events(db: Transaction, judged: pl.DataFrame, zone: str) -> list[Row]:
    """Return the new events.

    `judged` has the topics that were judged, each from its `start`, and says whether their closed
    days were `rescored`.
    """
    reach = _reach(db, judged)
    stored = db.frame(_STORED, reach=reach).to_dicts()
    taken = set(db.frame("select event_id from drift_events")["event_id"])
    found = identified(_events(db, reach, zone), stored, taken)
    marks = {mark["event_id"]: mark for mark in db.rows("select event_id, mark, note from marks")}
    events = [
        {name: (event | marks.get(event["event_id"], {})).get(name) for name in EVENTS.names}
        for event in found
    ]

    before = {event["event_id"]: event for event in stored}
    after = {event["event_id"]: event for event in events}
    if withdrawn := [event_id for event_id in before if event_id not in after]:
        db.delete("drift_events", "event_id in (select unnest($ids))", {"ids": withdrawn})
    changed = [event for event in events if event != before.get(event["event_id"])]
    db.upsert("drift_events", pl.DataFrame(changed, EVENTS.polars()))
    rescored = dict(judged.filter("rescored")["topic", "start"].rows())
    if stale := withdrawn + [
        event_id
        for event_id, event in after.items()
        if any(event[name] != before.get(event_id, {}).get(name) for name in _EXPLAINED)
        or event["latest_day"] >= rescored.get(event["topic"], date.max)
    ]:
        db.delete("drift_evidence", "event_id in (select unnest($ids))", {"ids": stale})
    db.upsert("drift_evidence", explain_events(db, db.frame(_UNEXPLAINED)))
    pass_marks_on(db)
    return [event for event in events if event["event_id"] not in before]


def _reach(db: Transaction, judged: pl.DataFrame) -> pl.DataFrame:
    """For each topic, the day from which its events are found again. It cuts no event in two."""
    reach = {topic: start - BACKDATED for topic, start in judged["topic", "start"].rows()}
    for topic, first, last in db.frame(
        """
        select topic, started_on, greatest(coalesce(ended_on, date '9999-12-31'), detected_on)
        from drift_events semi join judged using (topic) where kind != 'trend' order by 3 desc
        """,
        judged=judged,
    ).rows():
        if last >= reach[topic]:
            reach[topic] = min(reach[topic], first)
    return pl.DataFrame(list(reach.items()), {"topic": pl.String, "reach": pl.Date}, orient="row")


def _events(db: Transaction, reach: pl.DataFrame, zone: str) -> list[Row]:
    if reach.is_empty():
        return []
    closed = db.frame("select topic, built_through from topics")
    findings = (
        pl.concat([FINDINGS.to_frame(), *(s.findings(db, reach) for s in SIGNALS)], how="diagonal")
        .join(closed, on="topic")
        .with_columns(
            alarmed_at=pl.coalesce("alarmed_at", end_of(pl.col("detected_on"), zone)),
            latest_day=pl.coalesce("latest_day", "ended_on", "built_through", "detected_on"),
            signals=pl.coalesce(
                "signals",
                pl.concat_list(
                    pl.when(kind="trend").then(pl.lit("trend")).otherwise(pl.lit("mood"))
                ),
            ),
        )
        .sort("topic", "alarmed_at")
        .to_dicts()
    )
    for finding in _measured(db, [one for one in findings if one["kind"] == "surge"]):
        finding["direction"] = finding["direction"] or describe.surge_direction(finding)
    events = [
        merge.merged(group)
        for _, of_topic in groupby(findings, lambda finding: finding["topic"])
        for group in merge.incidents(of_topic)
    ]
    for event in _measured(db, events):
        if event["kind"] == "surge":
            event["size"] = event["mean_change"]
            if not event["about"]:
                event["direction"] = describe.surge_direction(event)
        event["posts_about"] = len(event["post_ids"]) if event["about"] else None
        event["state"] = "recovered" if event["ended_on"] else "open"
        event["severity"] = describe.severity(event)
        event["summary"] = describe.summary(event)
    return events


def _measured(db: Transaction, rows: list[Row]) -> list[Row]:
    """Add the figures of each one's days."""
    if not rows:
        return rows
    first = min(row["started_on"] for row in rows) - timedelta(WINDOW_DAYS)
    for view, table in (("recent_days", "surge_days"), ("recent_segments", "segments")):
        db.execute(f"create or replace temp view {view} as from {db.source(table, first)}")
    spans = pl.DataFrame(
        [
            (number, row["topic"], row["started_on"], row["latest_day"])
            for number, row in enumerate(rows)
        ],
        ["number", "topic", "started_on", "latest_day"],
        orient="row",
    )
    figures = db.rows(
        sql.relation("detection/events/figures"), {"days_before": WINDOW_DAYS}, spans=spans
    )
    for row, own in zip(rows, figures, strict=True):
        row.update(own)
    return rows
