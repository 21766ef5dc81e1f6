"""Ways from a table's own columns to sentiment.

Each has `read`, which gives `sentiment`, `intensity` and the `fault` of a row that must be
rejected; `for_topic`, which a new topic keeps; and `on`, which moves it to a topic's scale.
"""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import polars as pl

from ghvae.readers.fields.cells import as_number, as_text, is_missing, shown, without
from ghvae.readers.fields.labels import VERDICTS, label_value
from ghvae.readers.topic_scale import BY_NAMES, TopicScale

ROUNDING = 1e-6  # of the range: a float32 may lie just outside it
HALF_A_STAR = 0.5  # which some sites allow, and which counts as one


@dataclass(frozen=True)
class Scores:
    column: str
    low: float = -1  # the most negative, which may be the larger number
    high: float = 1
    is_stated: bool = False  # the range is the user's, and holds in any topic
    kind: ClassVar = "score"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def span(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def for_topic(self) -> TopicScale:
        return TopicScale("scores", self.span)

    def on(self, kept: TopicScale) -> "Scores":
        if self.is_stated or kept.kind != "scores" or kept.range is None:
            return self
        return Scores(self.column, *kept.range)

    def describe(self) -> str:
        return f"{self.column} ({self.low:g} to {self.high:g})"

    def read(self, cells: pl.DataFrame) -> pl.DataFrame:
        written = cells[self.column]
        numbers = as_number(written, in_percent=self.high == 100)
        (low, high), slack = sorted(self.span), ROUNDING * abs(self.high - self.low)
        is_bad = ~numbers.is_between(
            HALF_A_STAR if (low, high) == (1, 5) else low - slack, high + slack
        )
        if numbers.null_count() > written.null_count():
            is_bad = is_bad.fill_null(~is_missing(written))
        if (low, high) == (1, 5):  # no stars at all are no rating
            is_bad, numbers = (
                is_bad & numbers.ne_missing(0),
                without(numbers, numbers.eq_missing(0)),
            )
        fault = pl.repeat(None, len(written), dtype=pl.String, eager=True)
        if is_bad.any():
            reason = f"{self.column} is not a number from {low:g} to {high:g}"
            reasons = [f"{reason} ({shown(cell)})" for cell in written.filter(is_bad)]
            fault = fault.scatter(is_bad.arg_true(), reasons)
        middle, half = (self.high + self.low) / 2, (self.high - self.low) / 2
        return _result(((numbers - middle) / half).clip(-1, 1)).with_columns(fault=fault)


@dataclass(frozen=True)
class Labels:
    """Words, yes and no, or class numbers within `span`. An unknown label gives no sentiment."""

    column: str
    graded: bool = False
    span: tuple[float, float] | None = None
    is_stated: bool = False
    is_verdict: bool = False  # whether the author recommends the thing
    signs_only: bool = False  # five classes, for a topic that has three
    unknown: set[str] = field(default_factory=set, compare=False)
    kind: ClassVar = "label"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def for_topic(self) -> TopicScale:
        if self.span and not self.signs_only:
            return TopicScale("classes", self.span)
        return TopicScale("graded labels" if self.graded else "labels")

    def on(self, kept: TopicScale) -> "Labels":
        if kept.kind == "classes" and kept.range:
            if self.span:
                return self if self.is_stated else replace(self, span=kept.range)
            return replace(self, graded=self.graded and abs(kept.range[1] - kept.range[0]) > 2)
        if kept.kind.endswith("labels"):
            graded = kept.kind == "graded labels"
            keeps_steps = graded or self.is_stated or kept.note == BY_NAMES
            return replace(self, graded=graded, signs_only=bool(self.span) and not keeps_steps)
        return self

    def describe(self) -> str:
        if self.span:
            low, high = self.span
            return f"{self.column} ({low:g} is most negative, {high:g} most positive)"
        if self.is_verdict:
            return f"{self.column} (yes is 1, no is -1)"
        return f"{self.column} (labels; positive is {0.5 if self.graded else 1})"

    def read(self, cells: pl.DataFrame) -> pl.DataFrame:
        labels = as_text(cells[self.column])
        distinct = labels.drop_nulls().unique()
        values = pl.Series(map(self._value, distinct), dtype=pl.Float64)
        if self.span:
            (low, high), numbers = self.span, as_code(distinct)
            numbers = without(numbers, ~numbers.is_between(min(low, high), max(low, high)))
            values = values.fill_null((2 * numbers - low - high) / (high - low))
        if self.signs_only:
            values = values.sign()
        if len(self.unknown) < 100:
            unknown = distinct.filter(values.is_null() & ~is_missing(distinct))
            self.unknown.update(unknown.sort().head(100))
        return _result(
            labels.replace_strict(distinct, values, default=None, return_dtype=pl.Float64)
        )

    def _value(self, label: str) -> float | None:
        return VERDICTS.get(label.lower()) if self.is_verdict else label_value(label, self.graded)


@dataclass(frozen=True)
class Probabilities:
    positive: str
    negative: str
    whole: float = 1  # or 100, for percentages
    kind: ClassVar = "probabilities"
    for_topic: ClassVar = TopicScale("probabilities")

    @property
    def columns(self) -> tuple[str, ...]:
        return self.positive, self.negative

    def on(self, kept: TopicScale) -> "Probabilities":
        return self

    def describe(self) -> str:
        return f"{self.positive} - {self.negative}"

    def read(self, cells: pl.DataFrame) -> pl.DataFrame:
        positive, negative = (as_number(cells[name]) / self.whole for name in self.columns)
        faults = (Scores(name, 0, self.whole).read(cells)["fault"] for name in self.columns)
        return _result((positive - negative).clip(-1, 1)).with_columns(
            intensity=(positive + negative).clip(0, 1), fault=pl.coalesce(map(pl.lit, faults))
        )


Scale = Scores | Labels | Probabilities


def as_code(labels: pl.Series, in_percent: bool = False) -> pl.Series:
    """A number, also as a model without names for its classes writes it: LABEL_2."""
    return as_number(as_text(labels).str.replace(r"(?i)^_*label_+", ""), in_percent)


def _result(sentiment: pl.Series) -> pl.DataFrame:
    frame = pl.DataFrame({"sentiment": sentiment, "intensity": sentiment.abs()})
    return frame.with_columns(fault=pl.lit(None, pl.String))
