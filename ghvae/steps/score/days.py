"""Score the days that are new or stale, each by the model that is in force on it."""

import logging
from datetime import UTC, datetime, timedelta

import polars as pl

from ghvae.steps.retrain import versions
from ghvae.steps.run import Run
from ghvae.steps.score import mood
from ghvae.steps.score.events import update_events
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

ROWS_AT_ONCE = 100_000

_PLAN = """
select topic, coalesce(scored_through + 1, first_day) as start, first_day, built_through
from topics order by start, topic
"""


def score_days(run: Run) -> None:
    versions.add_untrained(run)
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
        groups = due.with_columns(group=(days + mood.LOOKBACK_DAYS).cum_sum() // ROWS_AT_ONCE)
        rows = sum(_score(run, db, topics) for topics in groups.partition_by("group"))
        new_events = update_events(db, plan)
        if not due.is_empty():
            db.update("topics", {"scored_through": "built_through"}, "true")
            scored = max(versions.first_unscored_day(db) - timedelta(1), *due["built_through"])
            db.state["scored_through"] = scored.isoformat()
    run.days_scored += rows
    run.new_events += new_events


def _score(run: Run, db: Transaction, topics: pl.DataFrame) -> int:
    scores = mood.score(run, db, topics).with_columns(scored_at=datetime.now(UTC))
    return db.append("drift_scores", "from new anti join kept using (topic, day)", new=scores)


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
