"""Check a column of ratings against what the posts themselves say."""

import math
from functools import cached_property

import polars as pl

from ghvae.errors import GhvaeError
from ghvae.readers.batch import ScoreTexts
from ghvae.readers.choice.sample import Sample
from ghvae.readers.fields.scales import Scale
from ghvae.readers.fields.texts import read_text

CHECKED_ROWS, MIN_TEXTS = 300, 30
# In standard errors of a correlation. Chance gives this once in 700 checks.
SURE = 3
# `Witness.agreement` gives 0.4 to 0.8 for the stars of real store reviews with the default scorer,
# and at most 0.1 for an unrelated number. Measure it again on such files if the scorer changes.
AGREES, UNRELATED = 0.3, 0.1


class Witness:
    """A second opinion on some rows: a column of labels if there is one, else their scored text."""

    def __init__(
        self,
        sample: Sample,
        text: tuple[str, ...],
        score_texts: ScoreTexts | None,
    ) -> None:
        self._rows = sample.spread.gather_every(math.ceil(sample.spread.height / CHECKED_ROWS))
        self._text, self._score_texts = text, score_texts
        self.labels: Scale | None = None
        self.failure: str | None = None  # why the texts could not be scored

    @property
    def name(self) -> str:
        return repr(self.labels.columns[0]) if self.labels else "the texts"

    @cached_property
    def _scores(self) -> pl.Series | None:
        if not (self._text and self._score_texts):
            return None
        texts = read_text(self._rows, self._text, from_json=False)
        rows = (texts.is_first_distinct() & texts.is_not_null()).arg_true()
        if len(rows) < MIN_TEXTS:
            return None
        try:
            scores = self._score_texts(texts.gather(rows)).cast(pl.Float64)
        except GhvaeError as error:
            self.failure = str(error)
            return None
        return pl.repeat(None, len(texts), dtype=pl.Float64, eager=True).scatter(rows, scores)

    def _pairs(self, scale: Scale) -> pl.DataFrame:
        said = self.labels.read(self._rows)["sentiment"] if self.labels else self._scores
        rated = scale.read(self._rows).select(rated="sentiment")
        return rated.with_columns(said=pl.lit(said, pl.Float64)).drop_nulls()

    def agreement(self, scale: Scale) -> float | None:
        """The correlation of the two; None where the rows are too few or too alike to tell."""
        pairs = self._pairs(scale)
        found = _correlation(pairs)
        is_sure = found is not None and max(abs(found), AGREES) * math.sqrt(pairs.height) >= SURE
        return found if is_sure else None

    def contradicts(self, scale: Scale) -> bool:
        """Whether the scale runs the other way, or its middle class is not the neutral one."""
        pairs = self._pairs(scale)
        parts = (pairs, pairs.filter(pl.col("rated") >= 0), pairs.filter(pl.col("rated") <= 0))
        return any((_correlation(one) or 0) * math.sqrt(one.height) <= -SURE for one in parts)

    def finds_negative(self, scale: Scale, low: float, high: float, share: float) -> bool:
        """Whether this share of the posts that the scale puts in a range are negative."""
        said = self._pairs(scale).filter(pl.col("rated").is_between(low, high))["said"]
        return len(said) >= (2 if self.labels else 10) and (said < 0).sum() >= share * len(said)


def _correlation(pairs: pl.DataFrame) -> float | None:
    found = pairs.select(pl.corr("rated", "said").fill_nan(None)).item()
    return None if found is None else float(found)
