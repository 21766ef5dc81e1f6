"""Have each signal judge the days and hours that are new or stale, then update the events."""

import hashlib
import logging
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import polars as pl
from msgspec import Struct

from ghvae import sql
from ghvae.detection.events.step import Row, update_events
from ghvae.detection.mood import champions
from ghvae.detection.mood import step as mood
from ghvae.detection.stale import note_kept
from ghvae.detection.surge import step as surge
from ghvae.detection.surge.hours import RECENT_DAYS
from ghvae.run import Run
from ghvae.store.transaction import Transaction
from ghvae.workers import Workers, locally

log = logging.getLogger(__name__)

_INPUTS = (
    *("posts", "vectors", "segments", "topics", "themes", "post_themes"),
    *("marks", "marked_days", "drift_evidence"),
)


class Scored(Struct, frozen=True):
    last_built_day: date | None = None
    scored_through: date | None = None  # the last day whose mood was scored
    judged: str | None = None  # a digest of what the last verdicts rested on
    scored_with: dict[str, float] = {}  # the settings that decide what alarms


def score_days(run: Run, workers: Workers = locally) -> None:
    """Judge the hours up to now, and the mood of the days that have closed."""
    champions.add_first_champion(run)
    with run.home.writing() as db:
        _note_new_settings(run, db)
        _restore_recent_hours(db)
        rows, new_events = _update(run, db, workers, with_mood=True)
    run.days_scored += rows
    run.new_events += new_events


def score_hours(run: Run, workers: Workers = locally) -> None:
    """Judge the hours up to now. The mood waits for the daily flow, which may train first."""
    with run.home.writing() as db:
        _, new_events = _update(run, db, workers, with_mood=False)
    run.new_events += new_events


def _restore_recent_hours(db: Transaction) -> None:
    """If the last days of the data were taken back, `drift_hours` needs the days before again."""
    before, now = db.load(Scored).last_built_day, db.value("select max(built_through) from topics")
    if before and now and now < before:
        first = f"built_through - {RECENT_DAYS}"
        again = {"scored_through": f"least(scored_through, {first})"}
        db.update("topics", again, f"{first} >= first_day")
    db.save(db.load(Scored), last_built_day=now)


def _update(run: Run, db: Transaction, workers: Workers, with_mood: bool) -> tuple[int, list[Row]]:
    days = db.frame(sql.relation("detection/plan"))
    due = days.filter(pl.col("start") <= pl.col("built_through"), pl.lit(with_mood))
    hours = surge.plan(run, db)
    if due.is_empty() and db.load(Scored).judged == _judged(run, db, hours, with_mood):
        return 0, []
    note_kept(db)
    surge.score(run, db, hours, workers)
    rows = mood.score(run, db, days, workers) if with_mood else 0
    judged = db.frame(sql.relation("detection/judged_topics"), plan=hours).with_columns(
        rescored=pl.col("topic").is_in(due["topic"].implode())
    )
    new_events = update_events(db, judged, run.settings.timezone)
    if not due.is_empty():
        db.update("topics", {"scored_through": "built_through"}, "true")
        scored = max(champions.first_unscored_day(db) - timedelta(1), *due["built_through"])
        db.save(db.load(Scored), scored_through=scored)
    db.save(db.load(Scored), judged=_judged(run, db, hours, with_mood))
    return rows, new_events


def _judged(run: Run, db: Transaction, hours: pl.DataFrame, with_mood: bool) -> str:
    """A digest of what the verdicts rest on, so that a run with nothing new does nothing."""
    live = (hours["through"] == run.today).any()
    hour = run.started_at.astimezone(ZoneInfo(run.settings.timezone)).strftime("%F %H %z")
    files = [part.name for table in _INPUTS for part in db.parts(table)]
    about = (files, hour if live else None, run.settings.alarms_per_year, with_mood)
    return hashlib.sha256(repr(about).encode()).hexdigest()


def _note_new_settings(run: Run, db: Transaction) -> None:
    now = {
        key: getattr(run.settings, key)
        for key in ("alarms_per_year", "false_alarm_rate", "min_posts")
    }
    for key, before in db.load(Scored).scored_with.items():
        if before != now[key] and run.flow != "rescore":
            log.warning(
                "`%s` was %s and is now %s. That holds for new days; `ghvae rescore` applies it "
                "to the past too.",
                *(key, before, now[key]),
            )
    db.save(db.load(Scored), scored_with=now)
