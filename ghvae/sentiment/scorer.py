"""What all scorers share: clean each distinct text, tell its language, and score what is read."""

from collections.abc import Callable
from typing import Protocol

import polars as pl

from ghvae.sentiment.cleaning import clean
from ghvae.sentiment.language import detect

MAX_CHARACTERS = 40_000  # of a text that are scored: the longest that Reddit allows


def trimmed(texts: pl.Series) -> pl.Series:
    return texts.cast(pl.String).str.strip_chars().str.head(MAX_CHARACTERS)


class Model(Protocol):
    def reads(self, texts: pl.Series, detected: pl.DataFrame) -> pl.Series:
        """Which texts it can read, given what `language.detect` found."""

    def score(self, texts: pl.Series) -> pl.DataFrame:
        """`sentiment` and `intensity`, a row a text."""


class Scorer:
    def __init__(
        self, model: Model, reads_uncleaned: Callable[[pl.Series], pl.Series] | None = None
    ) -> None:
        """A first edition scores the text as it is stored, where `reads_uncleaned` is true."""
        self.model = model
        self._reads_uncleaned = reads_uncleaned

    def score(self, texts: pl.Series) -> tuple[pl.Series, pl.Series]:
        """Sentiment and intensity; NULL where there is no text, or the scorer cannot read it."""
        found = self.read(texts)
        return found["sentiment"], found["intensity"]

    def read(self, texts: pl.Series) -> pl.DataFrame:
        """`sentiment`, `intensity` and `language`, a row a text."""
        texts = trimmed(texts).alias("text")
        distinct = texts.filter(texts != "").unique(maintain_order=True)
        cleaned = clean(distinct)
        detected = detect(cleaned)
        if self._reads_uncleaned:
            shown, readable = distinct, self._reads_uncleaned(distinct)
        else:
            shown, readable = cleaned, (cleaned != "") & self.model.reads(cleaned, detected)
        scores = self.model.score(shown.filter(readable)).with_columns(distinct.filter(readable))
        return (
            texts.to_frame()
            .join(scores, on="text", how="left", maintain_order="left")
            .join(detected.with_columns(distinct), on="text", how="left", maintain_order="left")
            .select("sentiment", "intensity", "language")
        )
