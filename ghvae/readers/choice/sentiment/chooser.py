"""A name is only a claim: the columns are tried in order, and the first whose values fit wins."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ghvae.errors import InputError
from ghvae.readers.choice.sentiment.labels import (
    as_labels,
    as_verdicts,
    holds_polarities,
    yes_or_no,
)
from ghvae.readers.choice.sentiment.question import ROLES, Question, Unfit
from ghvae.readers.choice.sentiment.scores import (
    as_probabilities,
    as_scores,
    as_stars,
    as_unflagged_scores,
    is_average,
    is_fractional,
)
from ghvae.readers.exports.reddit import REDDIT
from ghvae.readers.fields import flags, names
from ghvae.readers.fields.names import Claim
from ghvae.readers.fields.scales import Scale


def choose_scale(question: Question, free: Sequence[str], has_text: bool) -> Scale | None:
    """None means that the text is to be scored."""
    if question.options.from_text:
        if not has_text:
            raise InputError(f"it has no text. Add --text-column.{question.sample.described()}")
        return None
    scale = _flagged(question) or _found(question, free, has_text)
    return scale.on(question.kept) if scale and question.kept else scale


def _flagged(question: Question) -> Scale | None:
    options, columns = question.options, question.sample.table.columns
    try:
        if options.score_column:
            column = flags.resolve("score", options.score_column, columns)
            return yes_or_no(question, column) or as_scores(question, column)
        if options.label_column:
            column = flags.resolve("label", options.label_column, columns)
            return yes_or_no(question, column) or as_labels(question, column)
    except Unfit as unfit:
        raise InputError(str(unfit)) from None
    return None


def _found(question: Question, free: Sequence[str], has_text: bool) -> Scale | None:
    notes: dict[str, str] = {}
    for column, attempt in _attempts(question, free):
        try:
            scale = attempt()
        except Unfit as unfit:
            notes.setdefault(column, str(unfit))
            continue
        notes.pop(column, None)
        question.warnings.extend(f"Not taken as sentiment: {note}" for note in notes.values())
        return scale
    misfits = " Also, ".join(notes.values())
    if notes and question.kept and question.kept.range:
        raise InputError(f"its topic keeps the scale {str(question.kept)!r}, and {misfits}")
    if not has_text and notes:
        raise InputError(f"it has no text, and {misfits}")
    if not has_text:
        raise InputError(
            "no column holds text or sentiment. If one does, name it with --text-column, "
            f"--score-column or --label-column.{question.sample.described()}"
        )
    question.warnings.extend(f"Scoring the text, since {note}" for note in notes.values())
    return None


def _attempts(question: Question, free: Sequence[str]) -> Iterator[tuple[str, Callable[[], Scale]]]:
    weakest = Claim.USUAL if question.by_name_only else Claim.WORDED
    scores, labels, stars, positives, negatives, verdicts = (
        names.candidates(role, free, weakest) for role in ROLES
    )
    has_fractions = partial(is_fractional, question)
    # `sentiment_positive` is one class's share, and `sentiment_magnitude` has no sign.
    usual = names.candidates("label", labels, Claim.NESTED)
    labels = [name for name in labels if name in usual or not has_fractions(name)]
    if question.sample.table.platform is REDDIT:  # no news to anyone that its score is votes
        scores = [name for name in scores if name != "score" or has_fractions(name)]
    # Such a name as `sentiment` may hold either: whole numbers and words are labels.
    is_score = {name: has_fractions(name) for name in labels}
    scores = [name for name in dict.fromkeys(scores + labels) if is_score.get(name, True)]
    labels = [name for name in labels if not is_score[name]]
    if not question.by_name_only:
        stars.sort(key=partial(is_average, question))
    for column in scores:
        yield column, partial(as_unflagged_scores, question, column, labels)
    if positives and negatives:
        yield positives[0], partial(as_probabilities, question, positives[0], negatives[0])
    for column in labels:
        yield column, partial(as_labels, question, column)
    for column in stars:
        yield column, partial(as_stars, question, column)
    for column in () if question.by_name_only else verdicts:
        yield column, partial(as_verdicts, question, column)
    others = [name for name in free if name not in labels] if question.may_guess else []
    unnamed = [name for name in others if holds_polarities(question, name)]
    if len(unnamed) == 1 and names.is_of_the_post(unnamed[0]):
        yield unnamed[0], partial(as_labels, question, unnamed[0])
