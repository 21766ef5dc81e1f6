"""Columns of labels, of class numbers, and of yes and no."""

from collections import Counter

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.choice.sample import MOST
from ghvae.readers.choice.sentiment.question import STRAY_SHARE, Question, Unfit
from ghvae.readers.fields.cells import as_text, is_missing, shown
from ghvae.readers.fields.labels import VERDICTS, code_range, is_graded, is_polarity, label_value
from ghvae.readers.fields.scales import Labels, Scale, Verdicts, as_code

MAX_LABELS = 1_000


def yes_or_no(question: Question, column: str) -> Scale | None:
    written = as_text(question.sample.cells[column]).str.to_lowercase().drop_nulls()
    said = [word for word in VERDICTS if word[0].isalpha() and label_value(word) is None]
    return Verdicts(column) if 2 * written.is_in(said).sum() > len(written) else None


def as_verdicts(question: Question, column: str) -> Scale:
    sentiment = Verdicts(column).read(question.sample.cells)["sentiment"]
    n_written = int((~is_missing(question.sample.cells[column])).sum())
    if sentiment.count() <= (1 - STRAY_SHARE) * n_written:
        raise Unfit(f"the column {column!r} holds more than yes and no.")
    return Verdicts(column)


def holds_polarities(question: Question, column: str) -> bool:
    profile = question.sample.profile(column)
    if profile.filled < MOST or not 1 < profile.distinct <= 5:
        return False
    return all(map(is_polarity, profile.values.unique()))


def label_counts(question: Question, column: str) -> Counter[str]:
    """The labels of the whole table, since one sorted by label starts with a single class."""
    counts: Counter[str] = Counter()
    for frame in question.scan(column):
        found = frame[column].alias("label").value_counts()
        found = found.filter(~is_missing(found["label"]))
        for label, count in zip(as_text(found["label"]), found["count"], strict=True):
            counts[label] += count
        if len(counts) > MAX_LABELS:
            break
    return counts


def as_labels(question: Question, column: str) -> Scale:
    counts = label_counts(question, column)
    codes: Counter[float] = Counter()
    for label, code in zip(counts, as_code(pl.Series(list(counts), dtype=pl.String)), strict=True):
        if code is not None:
            codes[code] += counts[label]
    n_known = sum(n for label, n in counts.items() if label_value(label) is not None)
    examples = ", ".join(shown(label) for label, _ in counts.most_common(5))
    if codes.total() > n_known and 2 * codes.total() > counts.total():
        return _as_codes(question, column, codes, examples)
    if not counts and (question.options.label_column or not question.has_other_source(column)):
        return Labels(column)
    # A set of emotions has `neutral` too, and is no scale of sentiment.
    polar = any(map(label_value, counts))
    enough = 2 * n_known >= counts.total() or question.options.label_column
    if n_known and enough and (polar or n_known > 0.9 * counts.total()):
        return Labels(column, is_graded(counts))
    raise Unfit(
        f"the column {column!r} holds {examples or 'nothing'}, not labels such as positive, "
        "neutral and negative. Name another with --label-column or --text-column."
    )


def _as_codes(question: Question, column: str, codes: Counter[float], examples: str) -> Scale:
    if question.options.score_range:
        return Labels(column, codes=question.options.score_range, is_stated=True)
    usual = [code for code, n in codes.items() if n > STRAY_SHARE / 10 * codes.total()]
    if kept := question.kept_range("classes"):
        if misfits := [code for code in usual if not kept[0] <= code <= kept[1]]:
            raise InputError(
                f"the column {column!r} has the class {misfits[0]:g}, and its topic keeps the "
                f"classes {kept[0]:g} to {kept[1]:g}. Give the file another --topic, or name "
                "its lowest and highest class with --score-range LOW HIGH."
            )
        return Labels(column, codes=kept)
    found = code_range(codes) or code_range(usual)
    if found is None:
        raise Unfit(
            f"the column {column!r} holds the numbers {examples}. If they are sentiment, add "
            f"--label-column {column} --score-range LOW HIGH, the most negative first."
        )
    if found != (-1, 1):
        question.warnings.append(
            f"In {column!r}, {found[0]} is read as most negative and {found[1]} as most "
            "positive. If that is wrong, add --score-range LOW HIGH, or --from-text."
        )
    return Labels(column, codes=found)
