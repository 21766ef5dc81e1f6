"""Silence as a signal: a topic's posts all but stop, though they would have been collected."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl

from ghvae import sql
from ghvae.detection.signal import FINDINGS
from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS
from ghvae.store.transaction import Transaction

Row = dict[str, Any]

HISTORY_DAYS = 2 * WINDOW_DAYS
LIVE_DAYS = 7  # posts that stopped longer before a source's first poll are an old export
QUIET = 0.15  # of the posts expected: a day with no more has all but none
BACK = 0.5  # of the posts expected: a day with as many ends a silence
RARE = 2e-4  # the chance of so few posts that alarms; 0.07 a year, if every day were such a trial
FILE_DAYS = 3  # of silence in files: the days at an export's end, or around a hole, may be partial
LEAST_MISSING = 4  # posts, by the first pass's low estimate; RARE takes 8.5 even of a steady topic

_OWN = {
    "posts_during": pl.Int64(),
    "expected_posts": pl.Float64(),
    "last_post_on": pl.Date(),
    "cause": pl.String(),
}
_SCHEMA = pl.Schema([*FINDINGS.items(), *_OWN.items()])


def findings(db: Transaction, reach: pl.DataFrame) -> pl.DataFrame:
    """The silences that began on or after each topic's day in `reach`."""
    found: list[Row] = []
    for run in _quiet_runs(db, reach):
        last = found[-1] if found and found[-1]["topic"] == run["topic"] else None
        is_part = last and run["started_on"] <= (last["ended_on"] or date.max)
        if not is_part and (silence := _silence(run)):
            found.append(silence)
    return pl.DataFrame(found, _SCHEMA)


def date_alarms(db: Transaction, events: Sequence[Row]) -> None:
    """Give the day on which a silence was detected its `alarmed_at` in drift_scores."""
    if silences := [event for event in events if event["kind"] == "silence"]:
        alarms = pl.DataFrame(
            [(event["topic"], event["detected_on"], event["alarmed_at"]) for event in silences],
            ["own_topic", "own_day", "silent_at"],
            orient="row",
        )
        own = "from alarms where own_topic = topic and own_day = day"
        undated = f"alarmed_at is null and exists ({own})"
        db.update(
            "drift_scores", {"alarmed_at": f"(select silent_at {own})"}, undated, alarms=alarms
        )


def _quiet_runs(db: Transaction, reach: pl.DataFrame) -> list[Row]:
    def query(name: str, params: Row, **frames: pl.DataFrame) -> pl.DataFrame:
        return db.frame(sql.relation(f"detection/silence/{name}"), params, **frames)

    def view(table: str, first: date, last: date = date.max) -> None:
        db.execute(
            f"create or replace temp view recent_{table} as from {db.source(table, first, last)}"
        )

    view("segments", min(reach["reach"]) - timedelta(HISTORY_DAYS))
    polled = query("polled", {"zone": db.timezone, "live_days": LIVE_DAYS})
    sizes = {"history_days": HISTORY_DAYS, "quiet": QUIET, "least_missing": LEAST_MISSING}
    runs = query("quiet_runs", {"through": polled["through"].max(), **sizes}, reach=reach)
    runs = runs.filter(pl.col("earlier").list.len() >= MIN_SEGMENTS)
    if runs.is_empty():
        return []
    view("posts", min(runs["started_on"]) - timedelta(WINDOW_DAYS), max(runs["started_on"]))
    watched = query(
        "watched_days",
        {"window_days": WINDOW_DAYS, "history_days": HISTORY_DAYS},
        runs=runs.select("topic", "started_on"),
        polled=polled,
        unread=query("unread", {"zone": db.timezone}),
    )
    return runs.join(watched, on=["topic", "started_on"], maintain_order="left").to_dicts()


def _silence(run: Row) -> Row | None:
    """Follow a run of quiet days against the level before it. None if chance explains it."""
    earlier, first = np.array(run["earlier"], float), run["started_on"]
    by_weekday, dispersion, habit = _usual(earlier)
    posts, expected, quiet_days = 0, 0.0, 0
    alarm: Row | None = None
    last, ended = first, False
    for number in sorted(day for day in run["watched"] if day < len(run["later"])):
        count, usual = run["later"][number], by_weekday[number % 7]
        if ended := count > (BACK if alarm else QUIET) * usual:
            break
        posts, expected, quiet_days = posts + count, expected + usual, quiet_days + 1
        last = first + timedelta(number)
        # Chance is the likelier of two: the spread of its counts, and its habit of quiet days.
        if (
            not alarm
            and quiet_days >= _least_days(run["source"])
            and (chance := habit**quiet_days) <= RARE
        ):
            chance = max(chance, _chance_of_so_few(posts, expected, dispersion))
            alarm = {"detected_on": last, "p_value": chance} if chance <= RARE else None
        if number + 1 >= WINDOW_DAYS:
            break
    if not alarm:
        return None
    lasted = not ended and len(run["later"]) >= WINDOW_DAYS
    return alarm | {
        "topic": run["topic"],
        "started_on": first,
        "ended_on": last if ended or lasted else None,
        "latest_day": last,
        "lasted": lasted,
        "kind": "silence",
        "direction": "quiet",
        "signals": ["silence"],
        "posts_during": posts,
        "expected_posts": round(expected, 2),
        "last_post_on": first - timedelta(int(np.argmax(earlier[::-1] > 0)) + 1),
        "cause": _cause(run["source"]),
    }


def _least_days(source: Row | None) -> float:
    if source and source["days_late"] is None:
        return 1
    return max(FILE_DAYS, source["days_late"] if source else 0)


def _usual(earlier: np.ndarray) -> tuple[list[float], float, float]:
    """The posts expected on the next seven days, their dispersion, and the share of quiet days."""
    # An incident's flood must not make the return to normal look like silence.
    capped = np.minimum(earlier, 2 * np.median(earlier) + 2)
    level = min(capped.mean(), capped[-MIN_SEGMENTS * 2 :].mean())
    weekday = np.arange(-len(capped), 0) % 7
    means = np.array([capped[weekday == day].mean() for day in range(7)])
    residuals = (capped - means[weekday]) ** 2
    dispersion = residuals.sum() / max(len(capped) - 7, 1) / max(capped.mean(), 1e-9)
    habit = np.mean(capped < QUIET * means[weekday])
    return np.minimum(means, level).tolist(), max(float(dispersion), 1), float(habit)


def _chance_of_so_few(posts: int, expected: float, dispersion: float) -> float:
    """By a negative binomial whose variance is `dispersion` times its mean."""
    from scipy.special import betainc  # a run without quiet days must not wait for SciPy

    excess = max(dispersion - 1, 1e-6)
    return float(betainc(expected / excess, posts + 1, 1 / (1 + excess))) if expected else 1.0


def _cause(source: Row | None) -> str | None:
    if not source:
        return None
    how = "is failing" if source["failing"] else "is polled without error"
    return f"Its source {source['source']} {how}."
