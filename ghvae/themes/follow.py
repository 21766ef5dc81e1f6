"""The posts of the themes that `[[follow]]` defines."""

import hashlib
import logging
from collections.abc import Iterable

import msgspec
import numpy as np
import polars as pl

from ghvae.config import Settings
from ghvae.errors import SettingsError
from ghvae.sentiment.cleaning import clean
from ghvae.sentiment.download import NoEncoderError
from ghvae.sentiment.embedding import embed
from ghvae.sentiment.encoder import WIDTH, Vectors
from ghvae.sentiment.masking import stored_names
from ghvae.store.transaction import Transaction
from ghvae.themes.search import has_any
from ghvae.themes.settings import Follow
from ghvae.themes.spans import Span, batches, query, vectors_of
from ghvae.themes.tables import PLACEMENTS

log = logging.getLogger(__name__)

LIKE = 0.6  # the cosine with an example from which, by reading, most posts say the same


class Followed(msgspec.Struct, frozen=True):
    followed_with: str | None = None  # a digest of the settings that `post_themes` follows

    @classmethod
    def of(cls, settings: Settings) -> "Followed":
        content = msgspec.json.encode([settings.follow, settings.encoder])
        return cls(hashlib.sha256(content).hexdigest() if settings.follow else None)


def declare_followed(db: Transaction, settings: Settings) -> pl.DataFrame:
    """Give each topic's followed themes their ids, and return their rows of `theme_centres`."""
    topics = db.frame("select topic from topics")["topic"]
    wanted = [
        (topic, follow.title)
        for follow in settings.follow
        for topic in topics
        if topic in follow.topics or not follow.topics
    ]
    for topic, title in wanted:
        if wanted.count((topic, title)) > 1:
            raise SettingsError(f"Two `[[follow]]` themes of {topic!r} are titled {title!r}.")
    stored = db.frame(
        "select topic, follows, theme_id from theme_centres where follows is not null"
    )
    # Looked up, so that an id outlasts a new name for its topic.
    ids = {(topic, title): theme_id for topic, title, theme_id in stored.sort("theme_id").rows()}
    rows = [(*key, ids.get(key) or theme_id_of(*key)) for key in wanted]
    followed = pl.DataFrame(rows, stored.schema, orient="row")
    if set(rows) != set(stored.rows()):
        db.delete("theme_centres", "follows is not null")
        db.upsert("theme_centres", followed)
    return followed


def theme_id_of(*origin: object) -> str:
    return hashlib.sha256(repr(tuple(map(str, origin))).encode()).hexdigest()[:10]


def followed_posts(
    db: Transaction, settings: Settings, followed: pl.DataFrame, span: Span
) -> pl.DataFrame:
    """The span's posts in these themes, as rows of `placements`."""
    found = [PLACEMENTS.polars().to_frame()]
    if followed.is_empty():
        return found[0]
    names, ids = stored_names(db), {(t, title): key for t, title, key in followed.rows()}
    span.view(db, "posts", "vectors")
    for topic in followed["topic"].unique():
        own = [f for f in settings.follow if topic in f.topics or not f.topics]
        examples: dict[str, np.ndarray] = {}
        for posts in batches(db, query("texts"), {"topic": topic}):
            posts, vectors = posts.with_columns(text=clean(posts["text"])), vectors_of(posts)
            for follow in own:
                fit = pl.lit(0.0)
                if follow.like and vectors.any():
                    if follow.title not in examples:
                        examples[follow.title] = _examples(follow, settings, names.get(topic, ()))
                    fit = pl.lit((vectors @ examples[follow.title].T).max(axis=1))
                if follow.words:
                    fit = pl.max_horizontal(fit, has_any(follow.words) * LIKE)
                members = posts.with_columns(
                    theme_id=pl.lit(ids[topic, follow.title]),
                    joined_at="created_at",
                    fit=fit.cast(pl.Float64).round(4),
                ).filter(pl.col("fit") >= LIKE)
                found.append(members.select(PLACEMENTS.names).cast(PLACEMENTS.polars()))
    return pl.concat(found)


def _examples(follow: Follow, settings: Settings, names: Iterable[str]) -> Vectors:
    try:
        return embed(follow.like, settings.encoder, names)
    except NoEncoderError as error:
        log.warning(f"The examples of {follow.title!r} wait for the encoder. {error}")
        return np.zeros((1, WIDTH), np.float32)
