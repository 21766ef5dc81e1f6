"""Keep `placements` and `theme_centres` in step with the posts."""

from datetime import timedelta
from itertools import count
from typing import Any

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from ghvae.sentiment import encoder
from ghvae.store.transaction import Transaction
from ghvae.themes import clusters
from ghvae.themes.clusters import Centre, Clusters, Placement, Post
from ghvae.themes.follow import theme_id_of
from ghvae.themes.space import FIRST_POSTS
from ghvae.themes.spans import BATCH, Span, query, vectors_of, with_text_and_vectors
from ghvae.themes.tables import CENTRES, PLACEMENTS

FEWEST_LEFT = 3  # a theme that is left with fewer posts is dissolved

_LISTED = "(topic, post_id, created_at) in (select (topic, post_id, created_at) from listed)"
_OF_THEMES = "theme_id in (select theme_id from listed)"
_OF_TOPICS = "topic in (select topic from listed)"


def withdraw_posts(db: Transaction, span: Span) -> Span:
    """Take out the posts that no longer count, and what was drawn from them.

    Like `place_posts`, this returns the span widened to the days that it changed.
    """
    span.view(db, "posts", "placements")
    if len(gone := db.frame(query("withdrawn"))):
        db.delete("placements", _LISTED, since=span.first, listed=gone)
        db.delete("theme_titles", _LISTED, listed=gone)
        db.update("theme_centres", {"total": "null"}, _OF_THEMES, listed=gone)
        db.update("topic_spaces", {"first_posts": "null"}, _OF_TOPICS, listed=gone)
    # An erasure clears spaces and centres too. What lost no post comes out as it was.
    for topic in db.frame("select topic from topic_spaces where first_posts is null")["topic"]:
        first = db.frame(query("first_of_topic"), {"topic": topic, "most": FIRST_POSTS})
        _store_space(db, topic, with_text_and_vectors(db, first)["vector"].to_list())
    cleared = db.frame("from theme_centres where total is null and follows is null and not retired")
    for centres in cleared.partition_by("topic"):
        span |= _refill(db, centres)
    return span


def place_posts(db: Transaction, topics: pl.DataFrame, span: Span) -> Span:
    """Compare each new post of these topics with their themes, in order of time."""
    span.view(db, "posts", "vectors", "placements")
    with pq.ParquetFile(db.write(query("unplaced"), wanted=topics)) as unplaced:
        for batch in unplaced.iter_batches(BATCH):
            for posts in pl.DataFrame(batch).partition_by("topic"):
                span |= _place(db, posts)
    return span


def _place(db: Transaction, posts: pl.DataFrame) -> Span:
    topic, start = posts.select("topic", "created_at").row(0)
    rows = db.frame(query("centres"), {"topic": topic}).rows()
    centres = [Centre(key, at, np.frombuffer(total, "<f4"), n) for key, at, total, n in rows]
    stored = b"".join(db.frame("from topic_spaces where topic = ?", [topic])["first_posts"])
    first = encoder.unpack(np.frombuffer(stored, np.int8).reshape(-1, encoder.WIDTH))
    if len(first) < FIRST_POSTS:
        _store_space(db, topic, [stored, *posts["vector"].head(FIRST_POSTS - len(first))])
    taken = {centre.theme_id for centre in centres}

    def new_id(founder: Post) -> str:
        ids = (
            theme_id_of(topic, founder.post_id, founder.created_at.timestamp(), n) for n in count()
        )
        return next(key for key in ids if key not in taken)

    found = Clusters(first, centres, new_id)
    first_day = posts["day"][0]
    Span(first_day - clusters.RECENT_TIME - timedelta(1), first_day).view(db, "placements")
    asked = {"topic": topic, "until": start, "most": clusters.RECENT_POSTS}
    recent = with_text_and_vectors(db, db.frame(query("recent_posts"), asked))
    for post, vector, theme_id in zip(
        _posts(recent), vectors_of(recent), recent["theme_id"], strict=True
    ):
        found.remember(post, vector, theme_id)
    for post, vector in zip(_posts(posts), vectors_of(posts), strict=True):
        found.add(post, vector)

    rows = [(topic, *post, *placement) for post, placement in found.placed.items()]
    schema = PLACEMENTS.polars("topic", *Post._fields, *Placement._fields)
    placed = pl.DataFrame(rows, schema, orient="row")
    span = Span.of(placed["day"])
    if len(placed) > len(posts):  # earlier posts have founded a theme
        db.delete("placements", _LISTED, since=span.first, listed=placed)
    db.append("placements", "from placed order by day", placed=placed)
    _store(db, topic, list(found.changed.values()))
    return span


def _refill(db: Transaction, cleared: pl.DataFrame) -> Span:
    """Sum each centre again from its first posts."""
    topic, centres = cleared["topic"][0], []
    asked = {"topic": topic, "most": clusters.CENTRE_POSTS}
    first = with_text_and_vectors(db, db.frame(query("first_posts"), asked, wanted=cleared))
    by_theme = first.partition_by("theme_id", as_dict=True)
    for theme_id, founded_at in cleared.select("theme_id", "founded_at").rows():
        own = by_theme.get((theme_id,), first.clear())
        total = vectors_of(own).sum(axis=0)
        centres.append(Centre(theme_id, founded_at, total, len(own), len(own) < FEWEST_LEFT))
    _store(db, topic, centres)

    dissolved = pl.DataFrame(
        {"theme_id": [c.theme_id for c in centres if c.retired]}, {"theme_id": pl.String}
    )
    freed = db.frame(f"select day from placements where {_OF_THEMES}", listed=dissolved)
    nothing = dict.fromkeys(("theme_id", "joined_at", "fit"), "null")
    db.update("placements", nothing, _OF_THEMES, listed=dissolved)
    db.delete("theme_titles", _OF_THEMES, listed=dissolved)
    return Span.of(freed["day"])


def _posts(posts: pl.DataFrame) -> list[Post]:
    return [Post(*row) for row in posts.select(Post._fields).rows()]


def _store_space(db: Transaction, topic: str, vectors: list[bytes]) -> None:
    db.upsert("topic_spaces", [{"topic": topic, "first_posts": b"".join(vectors)}])


def _store(db: Transaction, topic: str, centres: list[Centre]) -> None:
    rows: list[dict[str, Any]] = [
        vars(centre)
        | {
            "topic": topic,
            "total": None if centre.retired else centre.total.astype("<f4").tobytes(),
        }
        for centre in centres
    ]
    db.upsert("theme_centres", pl.DataFrame(rows, CENTRES.polars()))
