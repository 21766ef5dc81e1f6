"""VADER (Hutto and Gilbert, 2014), with emoji as people mean them."""

from functools import cache

import polars as pl
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ghvae.sentiment.emoji import split_emoji

REACH = 3  # words to either side that VADER's rules look at


class Vader:
    def score(self, posts: pl.DataFrame) -> pl.DataFrame:
        english = posts.select(pl.when(~pl.col("foreign")).then("text")).to_series()
        found = [None if text is None else compound(text) for text in english.to_list()]
        sentiment = pl.Series(found, dtype=pl.Float64)
        return pl.DataFrame({"sentiment": sentiment, "intensity": sentiment.abs()})


def compound(text: str) -> float:
    words, emoji_valence = split_emoji(text)
    found = [*valences(words), emoji_valence]
    return SentimentIntensityAnalyzer.score_valence(_analyzer(), found, words)["compound"]


def valences(words: str) -> list[float]:
    """Of each word, after negations and boosters."""
    return _analyzer().polarity_scores(words)


def lexicon() -> dict[str, float]:
    return _analyzer().lexicon


class _Analyzer(SentimentIntensityAnalyzer):
    """Its `polarity_scores` stops at each word's valence, so that the emoji's can join them."""

    def __init__(self) -> None:
        super().__init__()
        self.emojis: dict[str, str] = {}  # or their names would be scored

    def score_valence(self, sentiments: list[float], text: str) -> list[float]:
        return sentiments

    # For each word, these two rules would lower-case the whole text: seconds for a long post.

    def _negation_check(self, valence: float, words: list[str], distance: int, at: int) -> float:
        start = max(at - REACH, 0)
        return super()._negation_check(valence, words[start : at + 1], distance, at - start)

    def _special_idioms_check(self, valence: float, words: list[str], at: int) -> float:
        start = max(at - REACH, 0)
        return super()._special_idioms_check(valence, words[start : at + REACH], at - start)


_analyzer = cache(_Analyzer)
