"""Build the segments of the days whose posts changed, and the windows that follow from them."""

from datetime import date, timedelta

import polars as pl

from ghvae import sql
from ghvae.errors import CheckError
from ghvae.steps.run import Run
from ghvae.store.transaction import Transaction

WINDOW = timedelta(28)

# A topic's span runs from its first day that is stale or new to the home's last closed day.
_TOPICS = """
with stale as (select topic, min(day) as day from unbuilt group by topic),
extent as (select topic, min(day) as first_day, max(day) as last_day from segments group by topic)
select
    topics.* exclude (first_day, last_day, built_through, scored_through),
    extent.first_day, extent.last_day,
    greatest(
        extent.first_day,
        least(stale.day, coalesce(built_through + 1, extent.first_day), $closed::date + 1)
    ) as build_from,
    if(extent.first_day <= $closed::date, $closed::date, null) as built_through,
    if(
        scored_through >= extent.first_day and build_from > extent.first_day,
        least(scored_through, build_from - 1),
        null
    ) as scored_through,
    build_from <= $closed::date or stale.day is not null
        or topics.built_through > $closed::date as touched
from topics join extent using (topic) left join stale using (topic)
"""


def last_closed_day(segments: pl.DataFrame, today: date) -> date | None:
    """The last day of the data that has ended. A post dated in the future does not extend it."""
    latest = segments.select(pl.col("day").filter(pl.col("day") <= today).max()).item()
    return min(latest, today - timedelta(1)) if latest else None


def build_tables(run: Run) -> None:
    with run.home.writing() as db:
        run.check_zone(db)
        first_unbuilt = _build_segments(db, run.settings.min_posts)
        closed = last_closed_day(db.frame("select distinct day from segments"), run.today)
        topics = db.frame(_TOPICS, {"closed": closed or date.min})
        touched = topics.filter("touched")
        if first_unbuilt is None and touched.is_empty():
            return
        since = min(filter(None, [first_unbuilt, *touched["build_from"]]))
        db.execute(
            "create temp view recent_segments as "
            f"from {db.source('segments', since - WINDOW)} where day >= '{since - WINDOW}'"
        )
        # Erasing posts can shorten a topic's history at either end, or take the topic away.
        kept = "from plan where plan.topic = windows.topic and day >= plan.first_day"
        db.delete("windows", f"not exists ({kept} and day < build_from)", since=since, plan=topics)
        spans = touched.select("topic", first_day="build_from", last_day="built_through")
        db.append("windows", sql.relation("windows"), spans=spans)
        db.execute(
            "create temp view recent_windows as "
            f"from {db.source('windows', since)} where day >= '{since}'"
        )
        _check(db)
        db.swap("topics", db.parts("topics"), None)
        db.append("topics", "from plan", plan=topics)
        db.swap("unbuilt", db.parts("unbuilt"), None)


def _build_segments(db: Transaction, min_posts: int) -> date | None:
    """Return the first day that was built."""
    if not db.count("unbuilt"):
        return None
    ((first, last),) = db.frame("select min(day), max(day) from unbuilt").rows()
    db.execute("create temp view scorers as select topic, scorer from topics")
    db.execute(f"""
        create temp view day_posts as
        from {db.source("posts", first, last)} where day between '{first}' and '{last}'
    """)
    db.delete("segments", "(topic, day) in (select (topic, day) from unbuilt)", since=first)
    # Joining after the sums is cheaper than joining every post.
    built = f"from ({sql.relation('segments')}) semi join unbuilt using (topic, day) order by day"
    db.append("segments", built, {"min_posts": min_posts})
    return first


def _check(db: Transaction) -> None:
    for name, query in sql.checks().items():
        if rows := db.rows(f"from ({query}) limit 1"):
            found = ", ".join(f"{column} = {value}" for column, value in rows[0].items())
            raise CheckError(
                f"The data check {name} failed ({found}), so the build was not kept and nothing "
                "was published. `ghvae rescore` builds everything again from the posts."
            )
