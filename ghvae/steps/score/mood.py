"""The mood as a signal: its verdict on each closed day, and the changes that it finds."""

from datetime import date, timedelta

import polars as pl

from ghvae.drift.mood.events import find_events
from ghvae.model.arrays import LOOKBACK_DAYS
from ghvae.progress import progress
from ghvae.steps.retrain import versions
from ghvae.steps.run import Run
from ghvae.store.transaction import Transaction


def score(run: Run, db: Transaction, topics: pl.DataFrame) -> pl.DataFrame:
    """The mood's columns of drift_scores, for each topic from its `start`."""
    from ghvae.drift.mood.walk import walk  # it imports torch

    start: date = topics["start"][0]
    since = start - timedelta(LOOKBACK_DAYS)

    def read(table: str, columns: str, where: str) -> pl.DataFrame:
        return db.frame(
            f"select {columns} from {db.source(table, since)} as own join plan using (topic) "
            f"where day >= $since and {where}",
            {"since": since},
            plan=topics,
        )

    recent = f"day >= start - {LOOKBACK_DAYS}"
    windows = read("windows", "topic, day", "day >= start")
    not_kept = "(topic, day) not in (select (topic, day) from kept)"
    with progress("Scoring days", windows["day"].n_unique()) as advance:
        scores, latents = walk(
            read("segments", "own.*", recent),
            windows,
            read("drift_scores", "topic, day, episode_state, surprise", f"{recent} and {not_kept}"),
            versions.in_force(run.home, db, start),
            false_alarm_rate=run.settings.false_alarm_rate,
            min_posts=run.settings.min_posts,
            on_day=advance,
        )
    db.append("drift_latents", f"from new where {not_kept}", new=latents)
    return scores


def findings(db: Transaction, reach: pl.DataFrame) -> pl.DataFrame:
    """The changes that were detected on or after each topic's day in `reach`."""
    episodes = db.frame(
        "select score.* from drift_scores as score join reach using (topic) "
        "where episode >= reach.reach",
        reach=reach,
    )
    return find_events(episodes)
