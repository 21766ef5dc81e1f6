"""Score the days that are new or stale, each by the model that is in force on it."""

import logging
from datetime import UTC, date, datetime, timedelta

import polars as pl

from ghvae.drift.walk import LOOKBACK_DAYS, walk
from ghvae.progress import progress
from ghvae.steps import models
from ghvae.steps.events import update_events
from ghvae.steps.run import Run
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

ROWS_AT_ONCE = 100_000

_PLAN = """
select topic, coalesce(scored_through + 1, first_day) as start, first_day, built_through
from topics order by start, topic
"""


def score_days(run: Run) -> None:
    models.add_untrained(run)
    with run.home.writing() as db:
        _note_new_settings(run, db)
        plan = db.frame(_PLAN)
        # A day whose text was gone when the scorer changed keeps the row that it had.
        db.execute("""
            create temp table kept as
            select topic, day from segments semi join drift_scores using (topic, day) where frozen
        """)
        for table in ("drift_scores", "drift_latents"):
            db.delete(
                table,
                f"""not exists (
                    from plan where plan.topic = {table}.topic and day >= first_day and day < start
                ) and (topic, day) not in (select (topic, day) from kept)""",
                plan=plan,
            )
        due = plan.filter(pl.col("start") <= pl.col("built_through"))
        days = (pl.col("built_through") - pl.col("start")).dt.total_days() + 1
        groups = due.with_columns(group=(days + LOOKBACK_DAYS).cum_sum() // ROWS_AT_ONCE)
        rows = sum(_walk(run, db, topics) for topics in groups.partition_by("group"))
        new_events = update_events(db, plan)
        if not due.is_empty():
            db.update("topics", {"scored_through": "built_through"}, "true")
            scored = max(models.first_unscored_day(db) - timedelta(1), *due["built_through"])
            db.state["scored_through"] = scored.isoformat()
    run.days_scored += rows
    run.new_events += new_events


def _walk(run: Run, db: Transaction, topics: pl.DataFrame) -> int:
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
            models.in_force(run.home, db, start),
            false_alarm_rate=run.settings.false_alarm_rate,
            min_posts=run.settings.min_posts,
            on_day=advance,
        )
    db.append("drift_latents", f"from new where {not_kept}", new=latents)
    scores = scores.with_columns(scored_at=datetime.now(UTC))
    return db.append("drift_scores", f"from new where {not_kept}", new=scores)


def _note_new_settings(run: Run, db: Transaction) -> None:
    now = {key: getattr(run.settings, key) for key in ("false_alarm_rate", "min_posts")}
    for key, before in db.state.get("scored_with", {}).items():
        if before != now[key] and run.flow != "rescore":
            log.warning(
                "`%s` was %s and is now %s. That holds for new days; `ghvae rescore` applies it "
                "to the past too.",
                *(key, before, now[key]),
            )
    db.state["scored_with"] = now
