"""What all scorers share: clean each distinct text, mask its topic's names, tell its language."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ghvae.sentiment.cleaning import clean
from ghvae.sentiment.language import detect
from ghvae.sentiment.masking import Names, mask_by_topic

MAX_CHARACTERS = 40_000  # of a text that are scored: the longest that Reddit allows
ROUND_TEXTS = 2_000  # between two steps of a progress bar, and the most that a kill loses
_SCORES = {"sentiment": pl.Float64, "intensity": pl.Float64}


class Model(Protocol):
    def score(self, posts: pl.DataFrame) -> pl.DataFrame:
        """`sentiment` and `intensity` for each row of `readable`; NULL for what it cannot read."""


def readable(posts: pl.DataFrame, names: Names) -> pl.DataFrame:
    """Posts with a `topic` and a `text`, as a model sees them.

    `text` is cleaned and masked, and `unmasked` only cleaned. `language` and `foreign` are added.
    """
    cleaned = clean(posts["text"].cast(pl.String).str.strip_chars().str.head(MAX_CHARACTERS))
    posts = posts.with_columns(text=cleaned.fill_null(""), unmasked=cleaned)
    posts = posts.with_columns(text=mask_by_topic(posts, names))
    return posts.hstack(detect(posts["text"]))


def score_posts(
    model: Model,
    posts: pl.DataFrame,
    names: Names,
    advance: Callable[[float], None] = lambda _: None,
) -> pl.DataFrame:
    """`sentiment`, `intensity` and `language` of posts with a `topic` and a `text`.

    They are NULL where there is no text. `advance` gets numbers of posts.
    """
    key = ["topic", "text"]
    posts = posts.select(pl.col(key).cast(pl.String))
    distinct = posts.drop_nulls("text").unique(maintain_order=True)
    rounds = [pl.DataFrame(schema={**posts.schema, **_SCORES, "language": pl.String})]
    for some in distinct.iter_slices(ROUND_TEXTS):
        seen = readable(some, names)
        if (has_text := seen["text"] != "").any():
            seen = seen.filter(has_text)
            scores = model.score(seen).cast(pl.Schema(_SCORES))
            rounds.append(some.filter(has_text).with_columns(*scores, seen["language"]))
        advance(len(posts) * len(some) / len(distinct))
    return posts.join(pl.concat(rounds), on=key, how="left", maintain_order="left").drop(key)


def score_texts(model: Model, texts: pl.Series) -> pl.DataFrame:
    """The same for texts of no topic."""
    return score_posts(model, texts.to_frame("text").with_columns(topic=pl.lit("")), {})


def expected_polarity(
    probabilities: NDArray[np.floating], polarities: Sequence[float]
) -> pl.DataFrame:
    """From each class's probability and its place from -1 to 1. A row of NaN becomes NULL."""
    places = np.array(polarities, dtype=float)
    return pl.DataFrame(
        {
            "sentiment": (probabilities @ places).clip(-1, 1),
            "intensity": (probabilities @ np.abs(places)).clip(0, 1),
        }
    ).fill_nan(None)
