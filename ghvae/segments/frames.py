"""The build for posts that are in memory and have no home."""

from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl

from ghvae import sql
from ghvae.config import Settings
from ghvae.exclusions.rules import excluded_by
from ghvae.model.arrays import WINDOW_DAYS
from ghvae.segments.history import extents, with_built_through
from ghvae.segments.incomplete import incomplete_days
from ghvae.store.session import Session


def segments_and_windows(
    posts: pl.DataFrame, settings: Settings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The two tables, as a new home with these posts would have them.

    `posts` has topic, day, created_at, sentiment and intensity; with rules, text and author too.
    """
    if settings.exclude:
        posts = posts.filter(excluded_by(settings.exclude).is_null())
    today = datetime.now(ZoneInfo(settings.timezone)).date()
    one_scorer = {"scorer": 0, "scorer_version": 0}
    with closing(Session()) as db:
        segments = db.frame(
            sql.relation("segments/segments"),
            {"min_posts": settings.min_posts},
            day_posts=posts.select(
                "topic", "day", "created_at", "sentiment", "intensity", **one_scorer
            ),
            scorers=posts.select(pl.col("topic").unique(), **one_scorer),
        )
        topics = extents(segments.select("topic", "day", "usable"), today)
        topics = with_built_through(topics.with_columns(rows_through=pl.lit(None, pl.Date)), today)
        holes = incomplete_days(segments.filter("usable", pl.col("day") < today), settings.timezone)
        segments = segments.update(
            holes.with_columns(usable=False, incomplete=True), on=["topic", "day"]
        )
        spans = topics.select("topic", "first_day", last_day="built_through").drop_nulls()
        windows = db.frame(
            sql.relation("segments/windows"),
            {"window_days": WINDOW_DAYS},
            spans=spans,
            recent_segments=segments,
        )
    return segments, windows
