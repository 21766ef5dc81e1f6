"""Breakouts as a signal: the text's evidence for the verdict, and the breakouts that it raised."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ghvae.detection.breakout.findings import findings, stored
from ghvae.detection.breakout.neighbours import score_clusters
from ghvae.detection.breakout.posts import Posts
from ghvae.detection.breakout.reading import Reader
from ghvae.detection.breakout.subjects import Subject
from ghvae.detection.breakout.tables import DAYS
from ghvae.detection.breakout.terms import score_terms
from ghvae.detection.breakout.tracking import Alarm, Breakout, Tracker
from ghvae.detection.surge.findings import CALM_DAYS
from ghvae.detection.surge.tables import DAYS as SURGE_DAYS
from ghvae.store.transaction import Transaction

__all__ = ["Text", "findings", "groups_of", "score_text", "track"]

# Praise pages nobody, so it should spend little of the budget: it needs twice the evidence.
PRAISE_WEIGHT = 0.5
PRAISE = 0.5  # the least sentiment of praise: four stars

GROUPS = pl.Schema(
    {
        "topic": pl.String,
        "day": pl.Date,
        "hour": pl.Int8,
        "id": pl.String,  # with `seconds`, of the post that proposed it
        "seconds": pl.Int64,
        "term": pl.String,
        "rank": pl.Int64,
        "span": pl.Int64,
        "score": pl.Float64,
    }
)


class Text(NamedTuple):
    groups: pl.DataFrame  # the groups of posts that are above their usual share
    days: pl.DataFrame  # each `topic` and `day` with text: its `n_comparable` and `n_copies`


def score_text(reader: Reader) -> Text:
    """The evidence of the text, on the days to be judged."""
    found = [GROUPS.to_frame()]
    days = [SURGE_DAYS.polars("topic", "day", "n_comparable", "n_copies").to_frame()]
    for topic, start in reader.plan["topic", "start"].rows():
        for posts in reader.stretches(topic, start):
            found.append(groups_of(posts).with_columns(topic=pl.lit(topic))[GROUPS.names()])
            days.append(_echoes(posts, topic))
    return Text(pl.concat(found), pl.concat(days, how="vertical_relaxed"))


def _echoes(posts: Posts, topic: str) -> pl.DataFrame:
    comparable = pl.col("is_comparable")
    return (
        posts.rows.filter(pl.col("day") >= min(posts.baselines))
        .group_by(pl.lit(topic).alias("topic"), "day")
        .agg(n_comparable=comparable.sum(), n_copies=(comparable & pl.col("is_copy")).sum())
    )


def groups_of(posts: Posts) -> pl.DataFrame:
    """Each post's best term and best cluster."""
    both = pl.concat([score_terms(posts), score_clusters(posts)], how="diagonal")
    facts = posts.rows.select("day", "hour", "id", "seconds", "sentiment")[both["row"]]
    weight = pl.when(pl.col("sentiment") >= PRAISE).then(PRAISE_WEIGHT).otherwise(1)
    return both.hstack(facts).with_columns((pl.col("score") * weight).round(6))


def track(db: Transaction, reader: Reader, alarms: pl.DataFrame) -> pl.DataFrame:
    """The new rows of `breakout_days`. `alarms` are the groups that alarmed."""
    plan = reader.plan
    earlier = stored(db, plan.select("topic", reach=pl.col("start") - timedelta(CALM_DAYS)))
    rows = []
    for topic, start in plan["topic", "start"].rows():
        own = alarms.filter(topic=topic)
        breakouts = [_resumed(row) for row in earlier.filter(topic=topic).to_dicts()]
        if breakouts or len(own):
            first: date = start if breakouts else own["day"].min()  # type: ignore[assignment]
            for posts in reader.stretches(topic, first):
                tracker = Tracker(posts, breakouts)
                rows += [row | {"topic": topic} for row in _tracked(tracker, posts, own)]
                breakouts = tracker.breakouts
    return pl.DataFrame(rows, DAYS.polars())


def _tracked(tracker: Tracker, posts: Posts, alarms: pl.DataFrame) -> Iterator[dict[str, Any]]:
    rows = posts.rows.select("id", "seconds", row=pl.int_range(pl.len())).unique(
        ["id", "seconds"], keep="first"
    )
    by_day = (
        alarms.join(rows, on=["id", "seconds"])
        .sort(-pl.col("score"), "row", "term")
        .partition_by("day", as_dict=True)
    )
    for day in posts.baselines:
        own = by_day[(day,)].select(Alarm._fields).rows() if (day,) in by_day else []
        yield from tracker.follow(day, [Alarm(*alarm) for alarm in own])


def _resumed(row: dict[str, Any]) -> Breakout:
    direction = row["centre"] and np.array(row["centre"], np.float32)
    stored = {name: row[name] for name in Breakout.__annotations__.keys() - {"subject"}}
    return Breakout(subject=Subject(row["term"], direction, row["reach"]), **stored)
