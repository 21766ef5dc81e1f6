"""Fetch what explains each event: a tally of all its posts, and a bounded sample of them."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import polars as pl

from ghvae import sql
from ghvae.evidence.change import MOODS, Period
from ghvae.evidence.tables import EVIDENCE
from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS
from ghvae.themes.spans import Span
from ghvae.themes.titles import MOST_POSTS

if TYPE_CHECKING:
    from ghvae.store.session import Session

BEFORE_DAYS = WINDOW_DAYS  # evidence draws on posts from this long before an event's first day
# With these, a share of 1% is some 30 posts, which is enough to name a term or a theme.
BEFORE_SAMPLE, EVENT_SAMPLE = 5_600, 3_000
TEXT_LENGTH = 1_000
REACH_CANDIDATES = 20  # reposts carry their original's reach, so many may be one text
_SAMPLE_ROWS = 200_000  # fetched at once

_SCHEMA = EVIDENCE.polars()
_DAYS = {"event_id": pl.String, "topic": pl.String, "day": pl.Date, "during": pl.Boolean}


def explain_events(db: "Session", events: pl.DataFrame) -> pl.DataFrame:
    """The rows of drift_evidence for events, each with its `last_day`. Store their scores first.

    An event with a list of days in `against` is compared with those, and not with the usual.
    One whose `kind` is None is told as whichever change its posts show. One with `post_ids` has
    its title and examples from those posts, and may have the `words` that they share.
    """
    if events.is_empty():
        return _SCHEMA.to_frame()
    # These import SciPy, which a quiet run must not wait for.
    from ghvae.evidence.examples import with_readable_posts
    from ghvae.evidence.explain import explain

    days = _tally_days(db, compared_days(db, events))
    periods = _periods(days, datetime.now(ZoneInfo(db.timezone)).date())
    widest, named = _widest_posts(db, days), _named_posts(db, days, events)
    about = {event["event_id"]: event for event in events.iter_rows(named=True)}
    rows = [
        {"event_id": key, "topic": about[key]["topic"], **row}
        for key, sample in _samples(db, days)
        for row in explain(
            about[key],
            periods[key, False],
            periods[key, True],
            sample,
            widest.get((key,)),
            named.get((key,)),
        )
    ]
    evidence = with_readable_posts(pl.DataFrame(rows, schema=_SCHEMA))
    return evidence.with_columns(pl.col(pl.Float64).round(4)).sort("event_id", maintain_order=True)


def compared_days(db: "Session", events: pl.DataFrame) -> pl.DataFrame:
    """A row for each day of each event (`during`), and for each day that it is compared with."""
    first, last = min(events["started_on"]) - timedelta(1), max(events["started_on"])
    Span(first, last).view(db, "drift_scores")
    windows = db.rows(sql.relation("evidence/windows"), events=events.select("topic", "started_on"))
    members = {(row["topic"], row["day"]): row["members"] for row in windows}
    since = {"since": first - timedelta(BEFORE_DAYS)}
    passed = db.frame(sql.relation("evidence/earlier_events"), since, events=events.select("topic"))
    unusual = {(topic, day) for topic, *span in passed.iter_rows() for day in _days(*span)}
    rows = []
    for event in events.iter_rows(named=True):
        during = _days(event["started_on"], event["last_day"])
        if event.get("against"):
            before = event["against"]
        elif event["kind"] == "trend":  # its middle is half changed, so its ends are compared
            length = min(BEFORE_DAYS, len(during) // 2)
            before, during = during[:length], during[len(during) - length :]
        else:
            before = _usual_days(event["topic"], event["started_on"], members, unusual)
        for is_during, own in ((False, before), (True, during)):
            rows += [(event["event_id"], event["topic"], day, is_during) for day in own]
    return pl.DataFrame(rows, _DAYS, orient="row")


def _usual_days(
    topic: str,
    start: date,
    members: dict[tuple[str, date], list[date]],
    unusual: set[tuple[str, date]],
) -> list[date]:
    """The first day's window, which leaves out earlier changes of mood and old normals."""
    eve, earliest = start - timedelta(1), start - timedelta(BEFORE_DAYS)
    if (topic, start) in members:
        days = members[topic, start]
    elif (topic, eve) in members:  # the open day has no window yet
        days = [day for day in (*members[topic, eve], eve) if day >= earliest]
    else:
        days = _days(earliest, eve)
    ordinary = [day for day in days if (topic, day) not in unusual]
    return ordinary if len(ordinary) >= MIN_SEGMENTS else days


def _days(first: date, last: date) -> list[date]:
    return [first + timedelta(n) for n in range((last - first).days + 1)]


def _query(db: "Session", name: str, wanted: pl.DataFrame, **params: Any) -> pl.DataFrame:
    Span.of(wanted["day"]).view(db, "posts", "post_themes")
    return db.frame(sql.relation(f"evidence/{name}"), params or None, wanted=wanted)


def _tally_days(db: "Session", days: pl.DataFrame) -> pl.DataFrame:
    """The days with their counts, how much each counts, and the share of its posts to sample."""
    n, during, period = pl.col("n"), pl.col("during"), ("event_id", "during")
    tally = (
        _query(db, "tally", days.select("topic", "day").unique())
        .group_by("topic", "day")
        .agg(
            pl.col("n", "n_scored", "n_reach", "n_telling", "sentiment", "intensity").sum(),
            *(n.filter(pl.col("mood") == i).sum().alias(mood) for i, mood in enumerate(MOODS)),
        )
    )
    # Capped, so that an earlier incident with ten times the posts does not pass for the normal.
    cap = 2 * n.median().over(period)
    counted = pl.when(during).then(n).otherwise(pl.min_horizontal(n, cap))
    quota = (
        pl.when(during)
        .then(EVENT_SAMPLE * n / n.sum().over(period))
        .otherwise(BEFORE_SAMPLE / n.count().over(period))
    )
    return (
        days.join(tally, on=("topic", "day"), how="left")
        .with_columns(weight=counted / n, rate=pl.min_horizontal(counted, quota) / n)
        # Posts may have been forgotten, and a topic's first day has none before it.
        .filter(during.filter(n > 0).n_unique().over("event_id") == 2)
        .sort(pl.col("day").min().over("event_id"), "event_id", "day")
    )


def _periods(days: pl.DataFrame, today: date) -> dict[tuple[str, bool], Period]:
    def mean(column: str) -> pl.Expr:
        weight = pl.col("weight")
        return ((pl.col(column) * weight).sum() / (pl.col("n_scored") * weight).sum()).fill_nan(
            None
        )

    posts = pl.col("n").fill_null(0)
    since_first_post = pl.col("during") | (posts.cum_sum() > 0)
    periods = days.group_by("event_id", "during").agg(
        posts=posts.sum(),
        posts_a_day=posts.filter(since_first_post & (pl.col("day") < today)).mean(),
        sentiment=mean("sentiment") / 1e6,
        intensity=mean("intensity") / 1e6,
        moods=pl.concat_list(mean(mood) for mood in MOODS),
    )
    return {(row.pop("event_id"), row.pop("during")): Period(**row) for row in periods.to_dicts()}


def _widest_posts(db: "Session", days: pl.DataFrame) -> dict[tuple[Any, ...], pl.DataFrame]:
    wanted = days.filter("during", pl.col("n_reach") > 0).select("event_id", "topic", "day")
    if wanted.is_empty():
        return {}
    found = _query(db, "reach", wanted, text_length=TEXT_LENGTH, candidates=REACH_CANDIDATES)
    return found.partition_by("event_id", as_dict=True)


def _named_posts(
    db: "Session", days: pl.DataFrame, events: pl.DataFrame
) -> dict[tuple[Any, ...], pl.DataFrame]:
    if "post_ids" not in events or not events["post_ids"].count():
        return {}
    named = events.select("event_id", "post_ids").drop_nulls()
    wanted = days.select(*_DAYS).filter("during").join(named, on="event_id")
    found = _query(db, "named", wanted, text_length=TEXT_LENGTH, most=MOST_POSTS)
    return found.partition_by("event_id", as_dict=True)


def _samples(db: "Session", days: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame | None]]:
    """Each event with its sample, or with None where its posts are bare scores."""
    days = days.drop_nulls("n")
    telling = (pl.col("n_telling") * pl.col("during")).sum().over("event_id") > 0
    for event_id in days.filter(~telling)["event_id"].unique():
        yield event_id, None
    batches = days.filter(telling).with_columns(drawn=(pl.col("n") * pl.col("rate")).cum_sum())
    batch = pl.col("drawn").min().over("event_id") // _SAMPLE_ROWS
    for _, wanted in batches.group_by(batch, maintain_order=True):
        drawn = _query(db, "sample", wanted.select(*_DAYS, "rate"), text_length=TEXT_LENGTH)
        samples = drawn.partition_by("event_id", as_dict=True)
        for event_id in wanted["event_id"].unique():
            yield event_id, samples.get((event_id,))
