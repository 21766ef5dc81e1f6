"""Read a topic's posts for the tests, a bounded stretch of days at a time."""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
import polars as pl

from ghvae import sql
from ghvae.detection.breakout.posts import MOST_DAYS, RECENT_DAYS, Posts, baseline_starts
from ghvae.detection.surge import clock
from ghvae.sentiment import encoder
from ghvae.store.session import Session, literal

# Of each hour, all of this many posts are read, and all of this many propose a cluster. At 10,000
# posts a day that comes to 3,700 and 1,100, and at a million to 9,300 and 2,200.
READ_WHOLE, ANCHORS = 50, 10
TEXT_LENGTH = 400  # characters, which hold the words that are tested
POSTS_AT_ONCE = 40_000  # bounds the memory, with the baseline that comes on top
MOST_READ_A_DAY = 5_000  # about


class Reader:
    def __init__(
        self, db: Session, plan: pl.DataFrame, earlier: pl.DataFrame, hours: pl.DataFrame
    ) -> None:
        """`plan` has each topic's days to be judged, from `start` to `through`.

        `hours` has their `n_posts` and `n_texts`, and `earlier` the `n_posts` of the days before.
        """
        self.plan = plan.join(hours.filter(pl.col("n_texts") > 0), on="topic", how="semi")
        counts = pl.concat(
            [own["topic", "day", "n_posts"] for own in (earlier, hours)], how="vertical_relaxed"
        )
        first = pl.col("start") - timedelta(MOST_DAYS + RECENT_DAYS)
        self._db = db
        self._days = (
            self.plan.select("topic", day=pl.date_ranges(first, "through"))
            .explode("day")
            .join(counts.group_by("topic", "day").sum(), on=["topic", "day"], how="left")
            .with_columns(pl.col("n_posts").fill_null(0))
            .sort("day")
        )

    def stretches(self, topic: str, start: date) -> Iterator[Posts]:
        """The posts for judging a topic's days from `start`."""
        days = self._days.filter(topic=topic)
        baseline = days["day"].gather(baseline_starts(days["n_posts"].to_numpy()).clip(0))
        due = days.with_columns(baseline=baseline).filter(pl.col("day") >= start)
        part = pl.col("n_posts").clip(upper_bound=MOST_READ_A_DAY).cum_sum() // POSTS_AT_ONCE
        for stretch in due.with_columns(part=part).partition_by("part"):
            baselines = dict(stretch["day", "baseline"].rows())
            # Whether a post is a copy rests on the days before it.
            first = min(baselines.values()) - timedelta(RECENT_DAYS)
            if len(rows := _read(self._db, topic, first, max(baselines))):
                yield Posts.of(rows.drop("vector"), _vectors(rows["vector"]), baselines)


def _read(db: Session, topic: str, first: date, last: date) -> pl.DataFrame:
    for view, table in (("posts", "posts"), ("vectors", "vectors"), ("themes", "post_themes")):
        db.execute(
            f"create or replace temp view span_{view} as from {db.source(table, first, last)} "
            f"where topic = {literal(topic)} and day between '{first}' and '{last}'"
        )
    return db.frame(
        sql.relation("detection/breakout/posts"),
        {"whole": READ_WHOLE, "anchors": ANCHORS, "length": TEXT_LENGTH},
        quarters=clock.quarters(first, last, db.timezone),
    )


def _vectors(column: pl.Series) -> np.ndarray:
    if not column.count():
        return np.zeros((len(column), 0), np.float32)
    return encoder.unpack(encoder.from_column(column.fill_null(bytes(encoder.WIDTH))))
