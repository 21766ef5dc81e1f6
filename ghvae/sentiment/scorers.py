"""Scorers by name: `vader`, or `hf:` and a Hugging Face model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ghvae.errors import SettingsError

if TYPE_CHECKING:
    import polars as pl

MAX_CHARACTERS = 40_000  # of a text that are scored: the longest that Reddit allows


class Scorer:
    def __init__(self, score_distinct: "Callable[[pl.Series], pl.DataFrame]") -> None:
        self._score_distinct = score_distinct

    def score(self, texts: "pl.Series") -> "tuple[pl.Series, pl.Series]":
        """Sentiment and intensity; NULL where there is no text, or the scorer cannot read it."""
        import polars as pl

        texts = texts.cast(pl.String).str.strip_chars().str.head(MAX_CHARACTERS).alias("text")
        distinct = texts.filter(texts != "").unique(maintain_order=True)
        scores = self._score_distinct(distinct).with_columns(distinct)
        scored = texts.to_frame().join(scores, on="text", how="left", maintain_order="left")
        return scored["sentiment"], scored["intensity"]


def check_scorer(name: str) -> None:
    if name != "vader" and not (name.startswith("hf:") and name[3:].strip()):
        raise SettingsError(
            f"Unknown scorer {name!r}. Use vader, or hf: and a Hugging Face model or its folder, "
            "such as hf:cardiffnlp/twitter-roberta-base-sentiment-latest."
        )


@contextmanager
def load_scorer(name: str) -> Iterator[Scorer]:
    check_scorer(name)
    if name == "vader":
        from ghvae.sentiment.vader import Vader

        with Vader() as vader:
            yield Scorer(vader.score)
    else:
        from ghvae.sentiment.transformer import Transformer

        yield Scorer(Transformer(name[3:].strip()).score)
