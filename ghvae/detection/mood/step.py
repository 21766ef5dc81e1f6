"""The mood as a signal: its verdict on each closed day, and the changes that it finds."""

from datetime import date, timedelta

import polars as pl

from ghvae.detection.mood import champions
from ghvae.detection.mood.calendar import CALENDAR_DAYS
from ghvae.detection.mood.discovery import with_q_values
from ghvae.detection.mood.events import find_events
from ghvae.model.arrays import LOOKBACK_DAYS, MEMORY_DAYS
from ghvae.progress import progress
from ghvae.run import Run
from ghvae.store.transaction import Transaction


def score(run: Run, db: Transaction, topics: pl.DataFrame) -> pl.DataFrame:
    """The mood's columns of drift_scores, for each topic from its `start`."""
    from ghvae.detection.mood.rows import RESUMED_FROM
    from ghvae.detection.mood.scoring import score_moods

    start: date = topics["start"][0]
    not_kept = "(topic, day) not in (select (topic, day) from kept)"

    def read(
        table: str, days_before: int, columns: str = "own.*", where: str = "true"
    ) -> pl.DataFrame:
        since = start - timedelta(days_before)
        return db.frame(
            f"select {columns} from {db.source(table, since)} as own join plan using (topic) "
            f"where day >= $since and day >= start - {days_before} and {where}",
            {"since": since},
            plan=topics,
        )

    windows = read("windows", 0, "topic, day, members")
    with progress("Scoring days", windows["day"].n_unique()) as advance:
        scores, latents = score_moods(
            read("segments", LOOKBACK_DAYS + CALENDAR_DAYS),
            windows,
            read("drift_scores", MEMORY_DAYS, ", ".join(RESUMED_FROM), not_kept),
            champions.in_force(run.home, db, start),
            false_alarm_rate=run.settings.false_alarm_rate,
            min_posts=run.settings.min_posts,
            marked_days=read("marked_days", MEMORY_DAYS),
            holidays=run.settings.holidays,
            on_day=advance,
        )
    db.append("drift_latents", f"from new where {not_kept}", new=latents)
    return scores


def update_q_values(db: Transaction, since: date) -> None:
    """A q-value rests on all of a day's topics, which are not always scored together."""
    stored = db.frame(
        f"select topic, day, p_value, q_value from {db.source('drift_scores', since)} "
        "where day >= $since",
        {"since": since},
    )
    fresh = with_q_values(stored).filter(pl.col("q_value").ne_missing(stored["q_value"]))
    if not fresh.is_empty():
        fresh = fresh.select(own_topic="topic", own_day="day", fresh="q_value")
        same = "from changed where own_topic = topic and own_day = day"
        db.update(
            "drift_scores", {"q_value": f"(select fresh {same})"}, f"exists ({same})", changed=fresh
        )


def findings(db: Transaction, reach: pl.DataFrame) -> pl.DataFrame:
    """The changes that were detected on or after each topic's day in `reach`."""
    since: date = min(reach["reach"])
    episodes = db.frame(
        "select topic, day, episode, episode_state, p_value "
        f"from {db.source('drift_scores', since)} "
        "join reach using (topic) where episode >= reach.reach",
        reach=reach,
    )
    return find_events(episodes)
