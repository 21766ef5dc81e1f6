"""Backtests on a home's history. They only read."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import polars as pl

from ghvae import sql
from ghvae.config import load_settings
from ghvae.detection.mood import champions
from ghvae.evaluation.backtest import BacktestError, backtest
from ghvae.evaluation.budgets import compare_budgets
from ghvae.evaluation.dated import Period
from ghvae.evaluation.incidents import Scorecard
from ghvae.names import unknown
from ghvae.progress import progress
from ghvae.store.home import Home
from ghvae.store.session import Session
from ghvae.training.schedule import HISTORY_DAYS

MOST_TOPICS = 100  # drawn by a hash of their names; more would add time and no trials

NO_DAYS = "This home has no scored days yet. Load posts with `ghvae run FILE`."


def backtest_budgets(home: Home, topics: Sequence[str]) -> list[dict[str, Any]]:
    """What each budget would have raised in the whole history."""
    home.require()
    settings = load_settings(home.path)
    with home.reading() as db:
        chosen = _chosen(db, topics)
        days = db.frame(sql.relation("evaluation/p_values"), chosen=chosen)
        marks = db.frame("from marks semi join chosen using (topic)", chosen=chosen)
    if days.is_empty():
        raise BacktestError(NO_DAYS)
    return compare_budgets(days, marks, settings.alarms_per_year, settings.false_alarm_rate)


def backtest_home(home: Home, topics: Sequence[str], size: float) -> list[dict[str, Any]]:
    """What is caught of changes that are planted in the latest year."""
    home.require()
    settings = load_settings(home.path)
    with home.reading() as db:
        chosen = _chosen(db, topics)
        segments, windows = (
            db.frame(
                f"select own.* from {table} as own join chosen using (topic) where day > since",
                chosen=chosen.head(MOST_TOPICS),
            )
            for table in ("segments", "windows")
        )
        in_force = champions.in_force(home, db, date.min)
    if not in_force or windows.is_empty():
        raise BacktestError(NO_DAYS)
    with progress("Backtesting") as advance:
        return backtest(
            segments,
            windows,
            in_force,
            size=size,
            false_alarm_rate=settings.false_alarm_rate,
            min_posts=settings.min_posts,
            on_day=advance,
        )


def backtest_incidents(
    home: Home, topics: Sequence[str], incidents: Sequence[Period], unsure: Sequence[Period]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """A row for each dated incident, and one for each detector."""
    home.require()
    with home.reading() as db:
        chosen = _chosen(db, topics)
        incidents = [one for one in incidents if not topics or one.topic in topics]
        if not incidents:
            raise BacktestError("No incident is dated for these topics.")
        _chosen(db, [one.topic for one in incidents])
        hours = db.frame(sql.relation("evaluation/hours"), chosen=chosen)
        alarms = db.frame("select topic, day, alarmed_at from drift_scores").drop_nulls()
        events = db.frame("select topic, detected_on, latest_day, title from drift_events")
        by_clock = pl.col("alarmed_at").dt.convert_time_zone(db.timezone).dt.replace_time_zone(None)
    if hours.is_empty():
        raise BacktestError(NO_DAYS)
    scorecard, alarms = Scorecard(hours, incidents, unsure), alarms.with_columns(by_clock)
    return scorecard.each_incident(alarms, events), scorecard.table(alarms, events)


def _chosen(db: Session, names: Sequence[str]) -> pl.DataFrame:
    """The named topics, or all, each with the day `since` which its latest year runs."""
    topics = db.frame(
        "select topic, last_day - $days::integer as since from topics order by md5(topic)",
        {"days": HISTORY_DAYS},
    )
    if missing := sorted(set(names) - set(topics["topic"])):
        raise unknown("topic", missing[0], topics["topic"])
    return topics.filter(pl.col("topic").is_in(list(names))) if names else topics
