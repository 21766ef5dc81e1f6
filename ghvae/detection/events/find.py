"""From the signals' findings to events, each with its figures and its state."""

import math
from collections import defaultdict
from itertools import groupby
from operator import itemgetter

import polars as pl

from ghvae import sql
from ghvae.detection import silence
from ghvae.detection.breakout import step as breakout
from ghvae.detection.events import describe, merge, recovery
from ghvae.detection.events.history import BEFORE, History, Row
from ghvae.detection.mood import step as mood
from ghvae.detection.signal import FINDINGS, Signal
from ghvae.detection.surge import step as surge
from ghvae.detection.surge.clock import end_of
from ghvae.detection.trend import step as trend
from ghvae.store.transaction import Transaction
from ghvae.themes.releases import version_rank

SIGNALS: tuple[Signal, ...] = (mood, surge, breakout, trend, silence)

AFTER = recovery.FOLLOWED + 2 * recovery.PATIENCE  # no later day bears on a finding's course
PRAISE = 0.3  # posts about a thing are praise if their mean is this high, and above the usual
HEADROOM = 0.25  # the least share of the way from the usual to the best that praise goes
MOST_IDS = 500  # of an event's posts, which fit in a cell of a spreadsheet

_NO_POSTS = dict.fromkeys(("mean_about", "version", "version_share"))


def find_events(db: Transaction, reach: pl.DataFrame, stored: list[Row], zone: str) -> list[Row]:
    """Each topic's events from its day in `reach` on. They replace the `stored` ones."""
    if reach.is_empty() or (findings := _findings(db, reach, zone)).is_empty():
        return []
    histories = _histories(db, findings, {event["event_id"] for event in stored})
    events = []
    for topic, own in groupby(_with_their_posts(db, findings), itemgetter("topic")):
        events += _events(list(own), histories[topic])
    return events


def _findings(db: Transaction, reach: pl.DataFrame, zone: str) -> pl.DataFrame:
    found = [FINDINGS.to_frame(), *(signal.findings(db, reach) for signal in SIGNALS)]
    is_trend = pl.col("kind") == "trend"
    return (
        pl.concat(found, how="diagonal")
        .join(db.frame("select topic, built_through from topics"), on="topic")
        .with_columns(
            alarmed_at=pl.coalesce("alarmed_at", end_of(pl.col("detected_on"), zone)),
            sure_through=pl.coalesce("latest_day", "ended_on", "detected_on"),
            latest_day=pl.coalesce("latest_day", "ended_on", "built_through", "detected_on"),
            signals=pl.coalesce(
                "signals", pl.concat_list(pl.when(is_trend).then("kind").otherwise(pl.lit("mood")))
            ),
            lasted=pl.coalesce("lasted", is_trend),
        )
        .sort("topic", "alarmed_at", "kind", "p_value", "about")
    )


def _events(findings: list[Row], history: History) -> list[Row]:
    things = [finding for finding in findings if finding["about"]]
    for thing in things:
        thing["direction"] = thing["direction"] or _direction(thing, history)
        history.add(thing)
    changes = recovery.follow_changes((one for one in findings if not one["about"]), history)
    events = merge.incidents(things, changes)
    for event in events:
        if event["kind"] != "silence":
            event |= history.figures(event)
        if event["kind"] == "surge":
            event["size"] = event["mean_change"]
        if ids := event["post_ids"]:
            event["post_ids"] = ids[:: math.ceil(len(ids) / MOST_IDS)]
        event["severity"] = describe.severity(event)
        event["state"] = recovery.state(event, event["built_through"] or event["latest_day"])
    return events


def _direction(thing: Row, history: History) -> str:
    """Loyal users report faults with five stars, so a rating as high as ever is no praise."""
    own, usual = thing["mean_about"] or 0, history.figures(thing)["mean_before"] or 0
    if own <= max(usual, PRAISE):
        return "down"
    return "up" if own - usual >= HEADROOM * (1 - usual) else "busy"


def _histories(db: Transaction, findings: pl.DataFrame, replaced: set[str]) -> dict[str, History]:
    spans = findings.select(
        "topic", first_day=pl.col("started_on") - BEFORE, last_day=pl.col("latest_day") + AFTER
    )
    first = min(spans["first_day"])
    for view, table in (("recent_days", "surge_days"), ("recent_segments", "segments")):
        db.execute(f"create or replace temp view {view} as from {db.source(table, first)}")
    histories: dict[str, History] = defaultdict(History)
    for day in db.frame(sql.relation("detection/events/days"), spans=spans).to_dicts():
        histories[day["topic"]].days.append(day)
    columns = "event_id, topic, kind, started_on, latest_day"
    for event in db.rows(f"select {columns} from drift_events where latest_day >= ?", [first]):
        if event["event_id"] not in replaced:
            histories[event["topic"]].add(event)
    return histories


def _with_their_posts(db: Transaction, findings: pl.DataFrame) -> list[Row]:
    """The findings, each with what its own posts say, if it has any."""
    rows = [finding | _NO_POSTS for finding in findings.to_dicts()]
    wanted = findings.with_row_index("number").drop_nulls("about")
    if wanted.is_empty():
        return rows
    posts = db.source("posts", min(wanted["started_on"]), max(wanted["latest_day"]))
    db.execute(f"create or replace temp view recent_posts as from {posts}")
    wanted = wanted.select("number", "topic", "started_on", "latest_day", post_id="post_ids")
    query = sql.relation("detection/events/posts_about")
    for own in db.rows(query, wanted=wanted.explode("post_id")):
        rows[own["number"]] |= {"mean_about": own["mean_about"], **_version(own["shared"] or [])}
    return rows


def _version(attributes: list[Row]) -> Row:
    versions = [row for row in attributes if version_rank(row["key"]) is not None]
    best = min(versions, key=lambda row: version_rank(row["key"]) or 0, default=None)
    return {"version": best["value"], "version_share": best["share"]} if best else {}
