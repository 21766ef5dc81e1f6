"""Columns of scores, stars and probabilities."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.choice.sentiment.labels import as_labels, label_counts
from ghvae.readers.choice.sentiment.question import STRAY_SHARE, Question, Unfit
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.cells import as_number, is_missing
from ghvae.readers.fields.labels import label_value
from ghvae.readers.fields.scales import Labels, Probabilities, Scale, Scores
from ghvae.readers.fields.vocabulary import squash
from ghvae.readers.topic_scale import TopicScale

# Where no name tells the scale, its top must be this common among this many rows. Few posts get
# five votes while none gets six.
MIN_TOP_SHARE, MIN_ROWS = 0.1, 20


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


def is_fractional(question: Question, column: str) -> bool:
    seen = _survey(Scores(column), [question.sample.cells])
    return seen.numbers > seen.words and seen.fractions > 0


def as_scores(question: Question, column: str) -> Scale:
    known = question.options.score_range or question.kept_range("scores")
    low, high = known or (-1, 1)
    scale = Scores(column, low, high, is_stated=bool(question.options.score_range))
    seen = _survey(scale, [question.sample.cells])
    # Whole numbers may be votes that start low, and a column may start empty.
    if not seen.fractions or seen.outside:
        seen = _survey(scale, question.scan(column))
    if seen.words > seen.numbers:
        raise Unfit(f"the column {column!r} holds words. For labels, add --label-column {column}.")
    if not seen.numbers and not question.options.score_column and question.has_other_source(column):
        raise Unfit(f"the column {column!r} is empty.")
    slips = max(STRAY_SHARE * seen.numbers, seen.numbers >= 3)
    if seen.outside > (slips if seen.fractions or known else 0):
        raise Unfit(
            f"the column {column!r} runs from {seen.low:g} to {seen.high:g}, outside "
            f"{scale.low:g} to {scale.high:g}. If it is sentiment on another scale, add "
            "--score-range LOW HIGH."
        )
    if seen.numbers >= 10 and 0 <= seen.low < seen.high and not known:
        question.warnings.append(
            f"No {column!r} seen is below 0, which is read as neutral. If 0 is the most "
            "negative, add --score-range 0 1."
        )
    return scale


def as_probabilities(question: Question, positive: str, negative: str) -> Scale:
    both = pl.DataFrame([as_number(question.sample.cells[name]) for name in (positive, negative)])
    totals = both.drop_nulls().sum_horizontal()
    fractional = is_fractional(question, positive) or is_fractional(question, negative)
    for whole in (1, 100) if fractional else (1,):
        if len(totals) and (~totals.is_between(0, 1.02 * whole)).sum() <= len(totals) // 10:
            return Probabilities(positive, negative, whole)
    raise Unfit(f"the columns {positive!r} and {negative!r} are not probabilities.")


def as_unflagged_scores(question: Question, column: str, labels: Sequence[str]) -> Scale:
    """A name such as `score` is also that of votes, and of a classifier's confidence."""
    cells = question.sample.cells
    if question.options.score_range:
        return as_scores(question, column)
    numbers = as_number(cells[column]).drop_nulls()
    fix = f"If it is sentiment, add --score-column {column} --score-range LOW HIGH."
    if squash(column) == "score" and not is_fractional(question, column):
        if names.candidates("votes", question.sample.table.columns):
            raise Unfit(f"the column {column!r} counts votes. {fix}")
        if numbers.is_empty() and any(map(label_value, label_counts(question, column))):
            return as_labels(question, column)
        if question.may_guess and not labels and (whole := _as_whole_scores(question, column)):
            return whole
        if question.kept == TopicScale("text") and (numbers >= 0).all():
            raise Unfit(f"its topic does so, and whole numbers in {column!r} may be votes.")
    for label in labels if not (numbers < 0).any() else ():
        polarity = Labels(label).read(cells)["sentiment"]
        unsigned = as_number(cells[column]) > (polarity == 0) / 3
        belied = unsigned.filter(polarity <= 0).drop_nulls()
        if 2 * belied.sum() > len(belied):
            raise Unfit(f"the column {column!r} is positive where {label!r} is not. {fix}")
    return as_scores(question, column)


def _as_whole_scores(question: Question, column: str) -> Scale | None:
    """A plain `score` of whole numbers may be stars, or 1 and 0 for a thumb up and down."""
    table, numbers = question.sample.table, as_number(question.sample.cells[column]).drop_nulls()
    if numbers.is_empty() or not numbers.is_between(0, 10).all():
        return None
    seen = _survey(Scores(column, 1, 5), question.scan(column))
    if seen.fractions:
        return None
    of_reviews = any(
        word.startswith(vocabulary.OF_REVIEWS)
        for name in table.columns
        for word in names.words(name)
    )
    if (seen.low, seen.high) == (0, 1) or (of_reviews and seen.low == seen.high == 0):
        question.warnings.append(
            f"In {column!r}, 0 is read as negative and 1 as positive. If 0 is neutral, add "
            "--score-range -1 1; if they count votes, add --from-text."
        )
        return Scores(column, 0, 1)
    if of_reviews and seen.low == seen.high == 1:
        raise InputError(
            f"every {column!r} is 1, which may be one star or a thumb up. Add "
            "--score-range 1 5 or --score-range 0 1."
        )
    fit_stars = 1 < seen.high <= 5 and seen.outside <= STRAY_SHARE * seen.numbers
    if fit_stars and (of_reviews or _ends_at(numbers, 5)):
        return Scores(column, 1, 5)
    return (
        _as_wider_rating(question, column, seen) if of_reviews and _ends_at(numbers, 10) else None
    )


def _ends_at(numbers: pl.Series, top: float) -> bool:
    return len(numbers) >= MIN_ROWS and (numbers == top).sum() >= MIN_TOP_SHARE * len(numbers)


def is_average(question: Question, column: str) -> bool:
    """A person gives whole or half stars; 4.3 is the rating of the shop or the product."""
    numbers = as_number(question.sample.spread[column]).drop_nulls()
    return 2 * (numbers % 0.5 != 0).sum() > len(numbers) and (numbers <= 5).all()


def as_stars(question: Question, column: str) -> Scale:
    if question.options.score_range or question.kept_range("scores"):
        return as_scores(question, column)
    scale = Scores(column, 1, 5)
    seen = _survey(scale, question.scan(column))
    if seen.words > seen.numbers:
        return as_labels(question, column)
    if not question.by_name_only and is_average(question, column):
        raise Unfit(
            f"the column {column!r} holds averages, such as {seen.high:g}. If each is a post's "
            f"own, add --score-column {column} --score-range 1 5."
        )
    if seen.numbers and seen.outside <= STRAY_SHARE * seen.numbers:
        return scale
    if question.may_guess and (wider := _as_wider_rating(question, column, seen)):
        return wider
    raise Unfit(
        f"the column {column!r} is not 1 to 5 stars. If it is sentiment on another scale, "
        "add --score-range LOW HIGH."
    )


def _as_wider_rating(question: Question, column: str, seen: _Survey) -> Scores | None:
    """Points out of ten, or stars written as tens: 10 to 50, or 20 to 100."""
    numbers = as_number(question.sample.cells[column]).drop_nulls()
    step = seen.high / 5
    if seen.high == 10 and seen.low >= 0 and len(numbers) >= MIN_ROWS:
        low = 0.0 if seen.low < 1 else 1.0
    elif seen.high in (50, 100) and seen.low >= step and (numbers % step == 0).all():
        low = step
    else:
        return None
    question.warnings.append(
        f"In {column!r}, {low:g} is read as most negative and {seen.high:g} as most positive. "
        "If that is wrong, add --score-range LOW HIGH, or --from-text."
    )
    return Scores(column, low, seen.high)
