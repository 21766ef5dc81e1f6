"""Which column, if any, holds a table's sentiment. A name is only a claim; the values decide."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import polars as pl

from ghvae.errors import InputError
from ghvae.sources.fields import names
from ghvae.sources.fields.cells import as_number, as_text, is_missing, shown
from ghvae.sources.fields.labels import code_range, is_graded, label_value
from ghvae.sources.fields.scales import Labels, Probabilities, Scale, Scores, as_code
from ghvae.sources.formats.table import Table
from ghvae.sources.options import ReadOptions

STRAY_SHARE = 0.02  # of scores that may be slips, outside a range that is still theirs
MAX_LABELS = 1_000
ROLES = ("score", "label", "stars", "positive", "negative")


class _Unfit(Exception):
    """Why a column is not sentiment, and the flag that would make it so."""


@dataclass
class _Survey:
    """Counts of a column's cells, and the range of its numbers."""

    words: int = 0
    numbers: int = 0
    fractions: int = 0
    outside: int = 0
    low: float = math.inf
    high: float = -math.inf


def _survey(scale: Scores, frames: Iterable[pl.DataFrame]) -> _Survey:
    seen = _Survey()
    for frame in frames:
        numbers = scale.numbers(frame)
        seen.words += int((~is_missing(frame[scale.column].filter(numbers.is_null()))).sum())
        values = numbers.drop_nulls().to_numpy()
        seen.numbers += len(values)
        seen.fractions += int((values != values.round()).sum())
        seen.outside += int(scale.outside(numbers).sum())
        seen.low, seen.high = values.min(initial=seen.low), values.max(initial=seen.high)
    return seen


class ScaleChooser:
    def __init__(
        self, table: Table, sample: pl.DataFrame, options: ReadOptions, warnings: list[str]
    ) -> None:
        self._table, self._sample, self._options, self._warnings = table, sample, options, warnings

    def choose(self, has_text: bool) -> Scale | None:
        """None means that the text is to be scored."""
        options, columns = self._options, self._table.columns
        if options.from_text:
            if not has_text:
                raise InputError(f"it has no text. Add --text-column. {names.listed(columns)}")
            return None
        try:
            if options.score_column:
                return self._scores(names.resolve("score", options.score_column, columns))
            if options.label_column:
                return self._labels(names.resolve("label", options.label_column, columns))
        except _Unfit as unfit:
            raise InputError(str(unfit)) from None

        notes: dict[str, str] = {}
        for column, attempt in self._attempts():
            try:
                scale = attempt()
            except _Unfit as unfit:
                notes.setdefault(column, str(unfit))
                continue
            notes.pop(column, None)
            self._warnings += [f"Not taken as sentiment: {note}" for note in notes.values()]
            return scale
        if not has_text:
            mend = "Add --text-column, --score-column or --label-column."
            raise InputError(
                f"it has no text, and {' Also, '.join(notes.values())}"
                if notes
                else f"it has no text or sentiment by a usual name. {mend} {names.listed(columns)}"
            )
        self._warnings += [f"Scoring the text, since {note}" for note in notes.values()]
        return None

    def _attempts(self) -> Iterator[tuple[str, Callable[[], Scale]]]:
        scores, labels, stars, positives, negatives = (
            names.candidates(role, self._sample.columns) for role in ROLES
        )
        if self._table.platform == "Reddit":  # no news to anyone that its score is votes
            scores = [name for name in scores if name != "score" or self._is_fractional(name)]
        # Such a name as `sentiment` may hold either: whole numbers and words are labels.
        both = {name: self._is_fractional(name) for name in labels}
        scores = [name for name in dict.fromkeys(scores + labels) if both.get(name, True)]
        labels = [name for name in labels if not both[name]]
        for column in scores:
            yield column, partial(self._discovered_scores, column, labels)
        if positives and negatives:
            yield positives[0], partial(self._probabilities, positives[0], negatives[0])
        for column in labels:
            yield column, partial(self._labels, column)
        for column in stars:
            yield column, partial(self._stars, column)

    def _is_fractional(self, column: str) -> bool:
        seen = _survey(Scores(column), [self._sample])
        return seen.numbers > seen.words and seen.fractions > 0

    def _discovered_scores(self, column: str, labels: list[str]) -> Scale:
        if self._options.score_range:
            return self._scores(column)
        numbers = as_number(self._sample[column]).drop_nulls()
        if names.squash(column) == "score" and not self._is_fractional(column):
            if names.candidates("votes", self._table.columns):
                raise _Unfit(
                    f"the column {column!r} counts votes. If it is sentiment, add "
                    f"--score-column {column} --score-range LOW HIGH."
                )
            if numbers.is_empty() and any(map(label_value, self._counts(column))):
                return self._labels(column)
        for label in labels if not (numbers < 0).any() else ():
            # A classifier writes its confidence in a label, or one class's probability.
            polarity = Labels(label).read(self._sample)["sentiment"]
            unsigned = as_number(self._sample[column]) > (polarity == 0) / 3
            belied = unsigned.filter(polarity <= 0).drop_nulls()
            if 2 * belied.sum() > len(belied):
                raise _Unfit(
                    f"the column {column!r} is positive where {label!r} is not. If it is "
                    f"sentiment, add --score-column {column} --score-range LOW HIGH."
                )
        return self._scores(column)

    def _scores(self, column: str) -> Scale:
        scale = Scores(column, *(self._options.score_range or (-1, 1)))
        seen = _survey(scale, [self._sample])
        # Whole numbers may be votes that start low, and a column may start empty.
        if not seen.fractions or seen.outside:
            seen = _survey(scale, self._table.scan(column))
        if seen.words > seen.numbers:
            raise _Unfit(
                f"the column {column!r} holds words. For labels, add --label-column {column}."
            )
        if not seen.numbers and not self._options.score_column and self._has_other_source(column):
            raise _Unfit(f"the column {column!r} is empty.")
        slips = max(STRAY_SHARE * seen.numbers, seen.numbers >= 3)
        if seen.outside > (slips if seen.fractions or self._options.score_range else 0):
            raise _Unfit(
                f"the column {column!r} runs from {seen.low:g} to {seen.high:g}, outside "
                f"{scale.low:g} to {scale.high:g}. If it is sentiment on another scale, add "
                "--score-range LOW HIGH."
            )
        if seen.numbers >= 10 and 0 <= seen.low < seen.high and not self._options.score_range:
            self._warnings.append(
                f"No {column!r} seen is below 0, which is read as neutral. If 0 is the most "
                "negative, add --score-range 0 1."
            )
        return scale

    def _has_other_source(self, column: str) -> bool:
        others = [name for name in self._table.columns if name != column]
        return bool(names.roles_named(others, self._options) & {"text", *ROLES})

    def _probabilities(self, positive: str, negative: str) -> Scale:
        both = pl.DataFrame([as_number(self._sample[name]) for name in (positive, negative)])
        totals = both.drop_nulls().sum_horizontal()
        fractional = self._is_fractional(positive) or self._is_fractional(negative)
        for whole in (1, 100) if fractional else (1,):
            if len(totals) and (~totals.is_between(0, 1.02 * whole)).sum() <= len(totals) // 10:
                return Probabilities(positive, negative, whole)
        raise _Unfit(f"the columns {positive!r} and {negative!r} are not probabilities.")

    def _counts(self, column: str) -> Counter[str]:
        """The labels of the whole table, since one sorted by label starts with a single class."""
        counts: Counter[str] = Counter()
        for frame in self._table.scan(column):
            found = frame[column].alias("label").value_counts()
            found = found.filter(~is_missing(found["label"]))
            for label, count in zip(as_text(found["label"]), found["count"], strict=True):
                counts[label] += count
            if len(counts) > MAX_LABELS:
                break
        return counts

    def _labels(self, column: str) -> Scale:
        counts = self._counts(column)
        codes: Counter[float] = Counter()
        for label, code in zip(
            counts, as_code(pl.Series(list(counts), dtype=pl.String)), strict=True
        ):
            if code is not None:
                codes[code] += counts[label]
        n_known = sum(n for label, n in counts.items() if label_value(label) is not None)
        examples = ", ".join(shown(label) for label, _ in counts.most_common(5))
        if codes.total() > n_known and 2 * codes.total() > counts.total():
            return self._codes(column, codes, examples)
        if not counts and (self._options.label_column or not self._has_other_source(column)):
            return Labels(column)
        # A set of emotions has `neutral` too, and is no scale of sentiment.
        polar = any(map(label_value, counts))
        enough = 2 * n_known >= counts.total() or self._options.label_column
        if n_known and enough and (polar or n_known > 0.9 * counts.total()):
            return Labels(column, is_graded(counts))
        raise _Unfit(
            f"the column {column!r} holds {examples or 'nothing'}, not labels such as positive, "
            "neutral and negative. Name another with --label-column or --text-column."
        )

    def _codes(self, column: str, codes: Counter[float], examples: str) -> Scale:
        if self._options.score_range:
            return Labels(column, codes=self._options.score_range)
        usual = [code for code, n in codes.items() if n > STRAY_SHARE / 10 * codes.total()]
        found = code_range(codes) or code_range(usual)
        if found is None:
            raise _Unfit(
                f"the column {column!r} holds the numbers {examples}. If they are sentiment, add "
                f"--label-column {column} --score-range LOW HIGH, the most negative first."
            )
        if found != (-1, 1):
            self._warnings.append(
                f"In {column!r}, {found[0]} is read as most negative and {found[1]} as most "
                "positive. If that is wrong, add --score-range LOW HIGH, or --from-text."
            )
        return Labels(column, codes=found)

    def _stars(self, column: str) -> Scale:
        if self._options.score_range:
            return self._scores(column)
        scale = Scores(column, 1, 5)
        seen = _survey(scale, self._table.scan(column))
        if seen.words > seen.numbers:
            return self._labels(column)
        if not seen.numbers or seen.outside > STRAY_SHARE * seen.numbers:
            raise _Unfit(
                f"the column {column!r} is not 1 to 5 stars. If it is sentiment on another scale, "
                "add --score-range LOW HIGH."
            )
        return scale
