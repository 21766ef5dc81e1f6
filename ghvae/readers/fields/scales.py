"""Ways from a table's own columns to sentiment."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import polars as pl

from ghvae.readers.fields.cells import as_number, as_text, is_missing, shown, without
from ghvae.readers.fields.labels import VERDICTS, label_value
from ghvae.readers.topic_scale import TopicScale

ROUNDING = 1e-6  # of the range: a float32 may lie just outside it
HALF_A_STAR = 0.5  # which some sites allow, and which counts as one


class Scale(Protocol):
    @property
    def kind(self) -> str: ...

    @property
    def columns(self) -> tuple[str, ...]: ...

    @property
    def for_topic(self) -> TopicScale:
        """What a new topic keeps of it."""

    def on(self, kept: TopicScale) -> "Scale":
        """The same columns, read on the scale that a topic has."""

    def describe(self) -> str: ...

    def read(self, cells: pl.DataFrame) -> pl.DataFrame:
        """`sentiment`, `intensity`, and the `fault` of a row that must be rejected."""


@dataclass(frozen=True)
class Scores:
    column: str
    low: float = -1
    high: float = 1
    is_stated: bool = False  # the range is the user's, and holds in any topic
    kind: str = "score"

    @property
    def for_topic(self) -> TopicScale:
        return TopicScale("scores", (self.low, self.high))

    def on(self, kept: TopicScale) -> Scale:
        if self.is_stated or kept.kind != "scores" or kept.range is None:
            return self
        return replace(self, low=kept.range[0], high=kept.range[1])

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def describe(self) -> str:
        return f"{self.column} ({self.low:g} to {self.high:g})"

    def numbers(self, cells: pl.DataFrame) -> pl.Series:
        return as_number(cells[self.column], in_percent=self.high == 100)

    def outside(self, numbers: pl.Series) -> pl.Series:
        slack = ROUNDING * (self.high - self.low)
        lowest = HALF_A_STAR if (self.low, self.high) == (1, 5) else self.low - slack
        return (numbers < lowest) | (numbers > self.high + slack)

    def read(self, cells: pl.DataFrame) -> pl.DataFrame:
        written = cells[self.column]
        numbers = self.numbers(cells)
        fault = _faults(written, numbers, self.outside(numbers), self.low, self.high)
        middle, half = (self.high + self.low) / 2, (self.high - self.low) / 2
        sentiment = ((numbers - middle) / half).clip(-1, 1)
        return _result(sentiment, sentiment.abs(), fault)


@dataclass(frozen=True)
class Labels:
    """Words, or class numbers within `codes`. An unknown label gives no sentiment."""

    column: str
    graded: bool = False
    codes: tuple[float, float] | None = None
    unknown: set[str] = field(default_factory=set)
    is_stated: bool = False  # `codes` are the user's, and hold in any topic
    signs_only: bool = False  # five classes, for a topic that has three
    kind: str = "label"

    @property
    def for_topic(self) -> TopicScale:
        if self.codes and not self.signs_only:
            return TopicScale("classes", self.codes)
        return TopicScale("graded labels" if self.graded else "labels")

    def on(self, kept: TopicScale) -> Scale:
        if kept.kind == "classes" and kept.range:
            if self.codes:
                return self if self.is_stated else replace(self, codes=kept.range)
            has_three = kept.range[1] - kept.range[0] <= 2
            return replace(self, graded=self.graded and not has_three)
        if kept.kind in ("labels", "graded labels"):
            graded = kept.kind == "graded labels"
            signs_only = bool(self.codes) and not (
                graded or self.is_stated or kept.of_first_release
            )
            return replace(self, graded=graded, signs_only=signs_only)
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def describe(self) -> str:
        if self.codes is None:
            return f"{self.column} (labels; positive is {0.5 if self.graded else 1})"
        return (
            f"{self.column} ({self.codes[0]:g} is most negative, {self.codes[1]:g} most positive)"
        )

    def read(self, cells: pl.DataFrame) -> pl.DataFrame:
        labels = as_text(cells[self.column])
        distinct = labels.drop_nulls().unique()
        values = pl.Series([label_value(one, self.graded) for one in distinct], dtype=pl.Float64)
        if self.codes:
            (low, high), numbers = self.codes, as_code(distinct)
            numbers = without(numbers, ~numbers.is_between(low, high))
            values = values.fill_null((2 * numbers - low - high) / (high - low))
        if self.signs_only:
            values = values.sign()
        if len(self.unknown) < 100:
            unknown = distinct.filter(values.is_null() & ~is_missing(distinct))
            self.unknown.update(unknown.sort().head(100))
        sentiment = labels.replace_strict(distinct, values, default=None, return_dtype=pl.Float64)
        return _result(sentiment, sentiment.abs(), None)


@dataclass(frozen=True)
class Verdicts:
    """Whether the author recommends the thing or not."""

    column: str
    kind: str = "label"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def for_topic(self) -> TopicScale:
        return TopicScale("labels")

    def on(self, kept: TopicScale) -> Scale:
        return self

    def describe(self) -> str:
        return f"{self.column} (yes is 1, no is -1)"

    def read(self, cells: pl.DataFrame) -> pl.DataFrame:
        written = as_text(cells[self.column]).str.to_lowercase()
        sentiment = written.replace_strict(VERDICTS, default=None, return_dtype=pl.Float64)
        return _result(sentiment, sentiment.abs(), None)


@dataclass(frozen=True)
class Probabilities:
    positive: str
    negative: str
    whole: float = 1  # or 100, for percentages
    kind: str = "probabilities"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.positive, self.negative

    @property
    def for_topic(self) -> TopicScale:
        return TopicScale("probabilities")

    def on(self, kept: TopicScale) -> Scale:
        return self

    def describe(self) -> str:
        return f"{self.positive} - {self.negative}"

    def read(self, cells: pl.DataFrame) -> pl.DataFrame:
        shares, fault = [], None
        for column in self.columns:
            numbers = as_number(cells[column])
            outside = Scores(column, 0, self.whole).outside(numbers)
            found = _faults(cells[column], numbers, outside, 0, self.whole)
            fault = found if fault is None else fault if found is None else fault.fill_null(found)
            shares.append(numbers / self.whole)
        positive, negative = shares
        return _result((positive - negative).clip(-1, 1), (positive + negative).clip(0, 1), fault)


def as_code(labels: pl.Series) -> pl.Series:
    """A class number, also as a model without names for its classes writes it: LABEL_2."""
    return as_number(as_text(labels).str.replace(r"(?i)^_*label_+", ""))


def _faults(
    written: pl.Series, numbers: pl.Series, outside: pl.Series, low: float, high: float
) -> pl.Series | None:
    bad = outside.fill_null(False)
    if numbers.null_count() > written.null_count():
        bad |= numbers.is_null() & ~is_missing(written)
    if not bad.any():
        return None
    reasons = [
        f"{written.name} is not a number from {low:g} to {high:g} ({shown(cell)})"
        for cell in written.filter(bad)
    ]
    return pl.repeat(None, len(bad), dtype=pl.String, eager=True).scatter(bad.arg_true(), reasons)


def _result(sentiment: pl.Series, intensity: pl.Series, fault: pl.Series | None) -> pl.DataFrame:
    return pl.DataFrame({"sentiment": sentiment, "intensity": intensity}).with_columns(
        fault=pl.lit(None, pl.String) if fault is None else fault
    )
