"""Which column, if any, holds a table's sentiment. A name is only a claim; the values decide."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from ghvae.errors import InputError
from ghvae.sources.choice.sample import Sample
from ghvae.sources.fields import names
from ghvae.sources.fields.cells import as_number, as_text, is_missing, shown
from ghvae.sources.fields.labels import VERDICTS, code_range, is_graded, label_value
from ghvae.sources.fields.names import Claim
from ghvae.sources.fields.scales import Labels, Probabilities, Scale, Scores, Verdicts, as_code
from ghvae.sources.options import ReadOptions
from ghvae.sources.topic_scale import TopicScale

STRAY_SHARE = 0.02  # of scores that may be slips, outside a range that is still theirs
MAX_LABELS = 1_000
ROLES = ("score", "label", "stars", "positive", "negative", "verdict")
# Without a name that speaks of reviews, whole scores up to 5 are stars only if fives are this
# common among this many rows. Few posts get five votes while none gets six.
MIN_FIVES, MIN_STARRED_ROWS = 0.1, 20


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
    """`kept` are the scales of the file's topics. Where they share one, it is the file's too."""

    def __init__(
        self,
        sample: Sample,
        free: Sequence[str],
        options: ReadOptions,
        kept: Collection[TopicScale],
        warnings: list[str],
    ) -> None:
        self._table, self._sample, self._described = sample.table, sample.cells, sample.described
        self._free, self._options, self._warnings = free, options, warnings
        self._kept = next(iter(kept)) if len(kept) == 1 else None
        self._by_name_only = any(scale.of_first_release for scale in kept)

    def choose(self, has_text: bool) -> Scale | None:
        """None means that the text is to be scored."""
        scale = self._choose(has_text)
        return scale.on(self._kept) if scale and self._kept else scale

    def _kept_range(self, kind: str) -> tuple[float, float] | None:
        return self._kept.range if self._kept and self._kept.kind == kind else None

    def _choose(self, has_text: bool) -> Scale | None:
        options, columns = self._options, self._table.columns
        if options.from_text:
            if not has_text:
                raise InputError(f"it has no text. Add --text-column.{self._described()}")
            return None
        try:
            if options.score_column:
                column = names.resolve("score", options.score_column, columns)
                return self._yes_or_no(column) or self._scores(column)
            if options.label_column:
                column = names.resolve("label", options.label_column, columns)
                return self._yes_or_no(column) or self._labels(column)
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
        misfits = " Also, ".join(notes.values())
        if notes and self._kept and self._kept.range:
            raise InputError(f"its topic keeps the scale {str(self._kept)!r}, and {misfits}")
        if not has_text and notes:
            raise InputError(f"it has no text, and {misfits}")
        if not has_text:
            raise InputError(
                "no column holds text or sentiment. If one does, name it with --text-column, "
                f"--score-column or --label-column.{self._described()}"
            )
        self._warnings += [f"Scoring the text, since {note}" for note in notes.values()]
        return None

    def _attempts(self) -> Iterator[tuple[str, Callable[[], Scale]]]:
        weakest = Claim.USUAL if self._by_name_only else Claim.WORDED
        scores, labels, stars, positives, negatives, verdicts = (
            names.candidates(role, self._free, weakest) for role in ROLES
        )
        # `sentiment_positive` is one class's share, and `sentiment_magnitude` has no sign.
        labels = [
            name
            for name in labels
            if name in names.candidates("label", [name], Claim.NESTED)
            or not self._is_fractional(name)
        ]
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
        for column in () if self._by_name_only else verdicts:
            yield column, partial(self._verdicts, column)

    def _yes_or_no(self, column: str) -> Scale | None:
        written = as_text(self._sample[column]).str.to_lowercase().drop_nulls()
        said = [word for word in VERDICTS if word[0].isalpha() and label_value(word) is None]
        return Verdicts(column) if 2 * written.is_in(said).sum() > len(written) else None

    def _verdicts(self, column: str) -> Scale:
        sentiment = Verdicts(column).read(self._sample)["sentiment"]
        if sentiment.count() <= (1 - STRAY_SHARE) * (~is_missing(self._sample[column])).sum():
            raise _Unfit(f"the column {column!r} holds more than yes and no.")
        return Verdicts(column)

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
            if not (self._by_name_only or self._kept_range("scores")) and (
                whole := self._whole_scores(column, labels)
            ):
                return whole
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

    def _whole_scores(self, column: str, labels: list[str]) -> Scale | None:
        """A plain `score` of whole numbers may be stars, or 1 and 0 for a thumb up and down."""
        numbers = as_number(self._sample[column]).drop_nulls()
        if labels or numbers.is_empty() or not numbers.is_between(0, 5).all():
            return None
        seen = _survey(Scores(column, 1, 5), self._table.scan(column))
        of_reviews = any("review" in names.squash(name) for name in self._table.columns)
        if seen.fractions:
            return None
        if (seen.low, seen.high) == (0, 1):
            self._warnings.append(
                f"In {column!r}, 0 is read as negative and 1 as positive. If 0 is neutral, add "
                "--score-range -1 1; if they count votes, add --from-text."
            )
            return Scores(column, 0, 1)
        if of_reviews and seen.low == seen.high == 1:
            raise InputError(
                f"every {column!r} is 1, which may be one star or a thumb up. Add "
                "--score-range 1 5 or --score-range 0 1."
            )
        has_fives = len(numbers) >= MIN_STARRED_ROWS and (numbers == 5).sum() >= MIN_FIVES * len(
            numbers
        )
        are_stars = seen.high <= 5 and seen.outside <= STRAY_SHARE * seen.numbers
        return (
            Scores(column, 1, 5)
            if are_stars and seen.high > 1 and (of_reviews or has_fives)
            else None
        )

    def _scores(self, column: str) -> Scale:
        known = self._options.score_range or self._kept_range("scores")
        scale = Scores(column, *(known or (-1, 1)), is_stated=bool(self._options.score_range))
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
        if seen.outside > (slips if seen.fractions or known else 0):
            raise _Unfit(
                f"the column {column!r} runs from {seen.low:g} to {seen.high:g}, outside "
                f"{scale.low:g} to {scale.high:g}. If it is sentiment on another scale, add "
                "--score-range LOW HIGH."
            )
        if seen.numbers >= 10 and 0 <= seen.low < seen.high and not known:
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
            return Labels(column, codes=self._options.score_range, is_stated=True)
        usual = [code for code, n in codes.items() if n > STRAY_SHARE / 10 * codes.total()]
        if kept := self._kept_range("classes"):
            if misfits := [code for code in usual if not kept[0] <= code <= kept[1]]:
                raise InputError(
                    f"the column {column!r} has the class {misfits[0]:g}, and its topic keeps the "
                    f"classes {kept[0]:g} to {kept[1]:g}. Give the file another --topic, or name "
                    "its lowest and highest class with --score-range LOW HIGH."
                )
            return Labels(column, codes=kept)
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
        if self._options.score_range or self._kept_range("scores"):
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
