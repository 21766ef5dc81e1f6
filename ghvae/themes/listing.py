"""What people complain of, and how each version did: what the commands and the report show."""

import logging
from datetime import date
from typing import Literal, get_args

import polars as pl

from ghvae.errors import InputError
from ghvae.ingest.topics import find_topic
from ghvae.readers.topic_scale import TopicScale
from ghvae.sentiment.cleaning import clean
from ghvae.store.session import Session
from ghvae.themes.releases import release_order
from ghvae.themes.spans import Span, query
from ghvae.themes.tables import RELEASES

log = logging.getLogger(__name__)

Kind = Literal["complaints", "praise", "all"]

# What these functions and search read.
READ_TABLES = (
    *("topics", "segments", "posts", "vectors", "masked_names", "placements"),
    *("themes", "theme_days", "post_themes", "releases"),
)
_SHOWN = ("theme_id", "title", "n_posts", "share", "trend", "mean_sentiment", "cost")


def list_themes(
    db: Session,
    topic: str,
    since: date | None = None,
    until: date | None = None,
    kind: Kind = "complaints",
) -> pl.DataFrame:
    """A topic's themes with their posts of these days, largest first.

    Complaints are all themes but praise, and those that are followed. Only `all` has muted ones.
    `cost` is how much higher the topic's mean sentiment would be without the theme's posts.
    """
    if kind not in get_args(Kind):
        raise InputError(f"`kind` is one of {', '.join(get_args(Kind))}, and not {kind!r}.")
    scale = TopicScale.parse(find_topic(db, topic)["scale"] or "text")
    span = Span.asked(since, until)
    span.view(db, "segments", "theme_days")
    themes = db.frame(query("listing"), {"topic": topic})
    if themes.filter(~pl.col("followed")).is_empty():
        log.warning(_why_none(db, topic, span))
    is_praise, is_shown = pl.col("praise"), ~pl.col("muted")
    wanted = {
        "complaints": is_shown & (~is_praise | pl.col("followed")),
        "praise": is_shown & is_praise,
        "all": pl.lit(True),
    }
    low, high = scale.range or (-1, 1)
    stars = pl.lit((high - low) / 2 if low >= 0 and high > 2 else None, pl.Float64)
    typical = typical_posts(db, topic, span).select("theme_id", typical_post="text")
    return (
        themes.filter(wanted[kind])
        .select(*_SHOWN, *["muted"] * (kind == "all"), cost_in_stars=pl.col("cost") * stars)
        .with_columns(pl.col(pl.Float64).round(4))
        .join(typical, on="theme_id", how="left", maintain_order="left")
    )


def typical_posts(db: Session, topic: str, span: Span, most: int = 1) -> pl.DataFrame:
    """Up to `most` posts of each of the topic's themes, the most typical first."""
    span.view(db, "posts", "post_themes")
    posts = db.frame(query("typical_posts"), {"topic": topic, "most": most})
    return posts.with_columns(text=clean(posts["text"]))


def list_releases(db: Session, topic: str) -> pl.DataFrame:
    """A topic's rows of `releases`, newest version first."""
    find_topic(db, topic)
    rows = db.rows("from releases where topic = ?", [topic])
    if not rows:
        log.warning(f"The posts of {topic!r} have no column such as `version` or `app_version`.")
    return pl.DataFrame(sorted(rows, key=release_order, reverse=True), RELEASES.polars())


def _why_none(db: Session, topic: str, span: Span) -> str:
    span.view(db, "posts", "placements")
    if db.rows("from span_placements where topic = ? limit 1", [topic]):
        return f"No theme of {topic!r} has posts of these days. One takes about five like posts."
    if db.rows("from span_posts where topic = ? and text is not null limit 1", [topic]):
        return (
            f"The themes of {topic!r} wait for the encoder. They are found by the first run that "
            "has it: see the setting `encoder`."
        )
    return f"{topic!r} has no posts with text on these days, and so no themes."
