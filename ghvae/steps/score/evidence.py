"""Fetch what explains each event: a tally of all its posts, and a bounded sample of them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from ghvae.evidence.explain import MOODS, Period, explain
from ghvae.model.arrays import WINDOW_DAYS
from ghvae.schema.evidence import EVIDENCE

if TYPE_CHECKING:
    from ghvae.store.session import Session

BEFORE_DAYS = WINDOW_DAYS  # evidence draws on posts from this long before an event's first day
DAY_SAMPLE = 200
EVENT_SAMPLE = 2_000
TEXT_LENGTH = 1_000
_SAMPLE_ROWS = 200_000  # fetched at once

_SCHEMA = EVIDENCE.polars()

_MEMBERS = """
select topic, day as started_on, members
from drift_scores
semi join wanted using (topic, day)
where day between $first and $last and len(members) > 0
"""

# Sums of whole millionths are the same in any order of files and threads.
_TALLY = """
select
    topic,
    day,
    (sentiment > -0.6)::tinyint + (sentiment > -0.2)::tinyint
        + (sentiment >= 0.2)::tinyint + (sentiment >= 0.6)::tinyint as mood,
    count(*) as n,
    count(coalesce(text, author)) as n_telling,
    sum((sentiment * 1e6)::integer)::bigint as sentiment,
    sum((intensity * 1e6)::integer)::bigint as intensity
from posts
semi join wanted using (topic, day)
where day between $first and $last and sentiment is not null
group by all
"""

# A post is drawn by its MD5, which needs no sort and is the same in every version of DuckDB.
_SAMPLE = f"""
select
    event_id, during, day, id, author, sentiment, intensity,
    nullif(trim(left(text, {TEXT_LENGTH})), '') as text
from posts
join wanted using (topic, day)
where day between $first and $last and sentiment is not null
    and (rate >= 1 or md5(id || epoch_us(created_at)) < printf('%08x', (rate * 4294967295)::bigint))
order by event_id, during desc, created_at, id
"""


def explain_events(db: "Session", events: pl.DataFrame) -> pl.DataFrame:
    """The rows of drift_evidence for events, each with its `last_day`. Store their scores first."""
    if events.is_empty():
        return _SCHEMA.to_frame()
    days = _tally_days(db, events)
    periods = _periods(days)
    about = {event["event_id"]: event for event in events.iter_rows(named=True)}
    rows = [
        {"event_id": event_id, "topic": about[event_id]["topic"], **row}
        for event_id, sample in _samples(db, days)
        for row in explain(
            about[event_id]["kind"], periods[event_id, False], periods[event_id, True], sample
        )
    ]
    evidence = pl.DataFrame(rows, schema=_SCHEMA)
    return evidence.with_columns(pl.col(pl.Float64).round(4)).sort("event_id", maintain_order=True)


def _query(db: "Session", sql: str, wanted: pl.DataFrame) -> pl.DataFrame:
    # The bounds repeat what the join says, so that files of other days are never opened.
    return db.frame(sql, {"first": wanted["day"].min(), "last": wanted["day"].max()}, wanted=wanted)


def _tally_days(db: "Session", events: pl.DataFrame) -> pl.DataFrame:
    """A row for each day of each event and of the time before it, with how much it counts."""
    start, n, during = pl.col("started_on"), pl.col("n"), pl.col("during")
    # "Before" is what the alarm compared with, which leaves out earlier events and old normals.
    members = _query(db, _MEMBERS, events.select("topic", day=start))
    every_day = pl.date_ranges(start - pl.duration(days=BEFORE_DAYS), start, closed="left")
    before = pl.coalesce("members", every_day)
    days = (
        events.join(members, on=("topic", "started_on"), how="left")
        .select(
            "event_id", "topic", start, day=before.list.concat(pl.date_ranges(start, "last_day"))
        )
        .explode("day")
        .with_columns(during=pl.col("day") >= start)
    )
    tally = (
        _query(db, _TALLY, days.select("topic", "day").unique())
        .group_by("topic", "day")
        .agg(
            pl.col("n", "n_telling", "sentiment", "intensity").sum(),
            *(n.filter(pl.col("mood") == i).sum().alias(mood) for i, mood in enumerate(MOODS)),
        )
    )
    period = ("event_id", "during")
    # Capped, so that an earlier incident with ten times the posts does not pass for the normal.
    counted = pl.when(during).then(n).otherwise(pl.min_horizontal(n, 2 * n.median().over(period)))
    share_of_event = EVENT_SAMPLE * n / n.sum().over(period)
    quota = pl.min_horizontal(counted, pl.max_horizontal(DAY_SAMPLE, share_of_event * during))
    return (
        days.join(tally, on=("topic", "day"))
        .filter(during.n_unique().over("event_id") == 2)  # posts may have been forgotten
        .with_columns(weight=counted / n, rate=quota / n)
        .sort("started_on", "event_id", "day")
    )


def _periods(days: pl.DataFrame) -> dict[tuple[str, bool], Period]:
    def mean(column: str) -> pl.Expr:
        return pl.col(column).dot("weight") / pl.col("n").dot("weight")

    periods = days.group_by("event_id", "during").agg(
        posts_a_day=pl.when(pl.col("during").first())
        .then(pl.col("n").mean())
        .otherwise(pl.col("n").median()),
        sentiment=mean("sentiment") / 1e6,
        intensity=mean("intensity") / 1e6,
        moods=pl.concat_list(mean(mood) for mood in MOODS),
    )
    return {(row.pop("event_id"), row.pop("during")): Period(**row) for row in periods.to_dicts()}


def _samples(db: "Session", days: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame | None]]:
    """Each event with its sample, or with None where its posts have no text and no author."""
    telling = (pl.col("n_telling") * pl.col("during")).sum().over("event_id") > 0
    for event_id in days.filter(~telling)["event_id"].unique():
        yield event_id, None
    batches = days.filter(telling).with_columns(drawn=(pl.col("n") * pl.col("rate")).cum_sum())
    batch = pl.col("drawn").min().over("event_id") // _SAMPLE_ROWS
    for _, wanted in batches.group_by(batch, maintain_order=True):
        drawn = _query(db, _SAMPLE, wanted.select("event_id", "topic", "day", "during", "rate"))
        samples = drawn.partition_by("event_id", as_dict=True)
        for event_id in wanted["event_id"].unique():
            yield event_id, samples.get((event_id,))
