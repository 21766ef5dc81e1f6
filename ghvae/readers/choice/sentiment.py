"""Which column, if any, holds the posts' sentiment.

Names and values decide. The posts themselves may then refuse a reading, or find a rating that no
name points to. So without a scorer a file is read the same, or a message says what is open.
"""

from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from ghvae.readers.advice import FROM_TEXT, Choice, Flags
from ghvae.readers.choice import ranges
from ghvae.readers.choice.agreement import AGREES, UNRELATED
from ghvae.readers.choice.fitting import Doubt, Fitter
from ghvae.readers.choice.sample import MOST
from ghvae.readers.exports.reddit import REDDIT
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.cells import as_number
from ghvae.readers.fields.labels import VERDICTS, is_sentiment
from ghvae.readers.fields.scales import Labels, Probabilities, Scale, Scores
from ghvae.readers.topic_scale import BY_NAMES


def find_scale(fitter: Fitter, free: Sequence[str], hints: list[Choice]) -> Scale | None:
    """The first column whose name and values fit. None means that the text is to be scored."""
    kept, fitted, misfits = fitter.kept, list[Scale](), dict[str, Choice]()
    keeps_text = fitter.has_text and kept is not None and kept.kind == "text"
    for role, name in [] if keeps_text and kept and kept.note else _named(fitter, free):
        try:
            fitted.append(fitter.fit(role, name))
        except Choice as misfit:
            misfits.setdefault(name, misfit)
            continue
        if not kept or fitted[-1].on(kept).for_topic.kind == kept.kind:
            return fitted[-1]
    if fitted or keeps_text:
        return next(iter(fitted), None)
    for doubt in (one for one in misfits.values() if isinstance(one, Doubt)):
        raise doubt
    if unnamed := _unnamed(fitter, free, hints):
        return unnamed
    if misfits and (kept or not fitter.has_text):
        raise next(iter(misfits.values()))
    if not fitter.has_text:
        raise fitter.sample.choice(
            "no column holds text or sentiment.",
            *({"text_column": name} for name in free if fitter.sample[name].is_prose),
            otherwise="If one does, name it with --text-column, --score-column or --label-column.",
        )
    for one in misfits.values():
        hints.append(Choice(f"The text is scored, since {one}", *one.offers, otherwise=" "))
    return None


def _named(fitter: Fitter, free: Sequence[str]) -> list[tuple[str, str]]:
    """Roles and columns, likeliest first."""
    sample, found = fitter.sample, []
    weakest = names.USUAL if fitter.kept and fitter.kept.note == BY_NAMES else names.WORDED
    for role in ("score", "positive", "label", "stars", "verdict"):
        for name in names.candidates(role, free, weakest):
            numbers = as_number(sample.spread[name]).drop_nulls()
            has_fractions = (numbers % 1 != 0).any()
            is_votes = name == "score" and sample.table.platform is REDDIT
            # `sentiment` may be a score or a label, and `sentiment_magnitude` is neither.
            if role == "score" and not has_fractions and (is_votes or "label" in names.ranks(name)):
                continue
            if (
                role == "label"
                and has_fractions
                and not names.candidates(role, [name], names.NESTED)
            ):
                continue
            if role != "positive" or names.candidates("negative", free):
                read_as = "score" if role == "label" and has_fractions else role
                found.append((_is_suspect(fitter, read_as, numbers), read_as, name))
    return [(role, name) for _, role, name in sorted(found, key=lambda one: one[0])]


def _is_suspect(fitter: Fitter, role: str, numbers: pl.Series) -> bool:
    """Such a score may be a classifier's confidence, and such stars a thumb or a shop's average."""
    if numbers.is_empty() or ranges.is_signed_by_name(numbers.name):
        return False
    if role == "stars":
        return bool((numbers <= 1).all()) or ranges.is_average(fitter.sample, numbers.name)
    return role == "score" and bool(numbers.is_between(0, 1).all())


def _unnamed(fitter: Fitter, free: Sequence[str], hints: list[Choice]) -> Scale | None:
    """Under any name: words that can only be sentiment, or ratings that agree with the texts."""
    sample, worded, rated = fitter.sample, [], list[Scores | Labels]()
    for name in free:
        profile = sample[name]
        if profile.filled < 0.5 or not 1 < profile.distinct <= 12:
            continue
        distinct = profile.values.unique()
        if 2 * profile.values.is_in(list(filter(is_sentiment, distinct))).sum() > len(
            profile.values
        ):
            worded.append(name)
        elif distinct.str.to_lowercase().is_in(list(VERDICTS)).all() and not sample.table.platform:
            rated.append(Labels(name, is_verdict=True))
        elif profile.share(r"^(10|[1-9])([.,][05])?$") >= MOST and not names.ranks(name).get("id"):
            values = ranges.Values.of(sample, name)
            span = values.as_rating() if len(distinct) < len(profile.values) else None
            if span and values.share(span[1] - 1, span[1]) >= ranges.MIN_TOP_SHARE:
                rated.append(Scores(name, *span))
    if len(worded) == 1 and names.is_of_the_post(worded[0]):
        return fitter.fit("label", worded[0])
    agreements = [fitter.witness.agreement(one) for one in rated]
    best = max([AGREES, *filter(None, agreements)])
    # The ratings of a thing's parts agree with the text almost as well as that of the whole.
    rivals = [one for one, r in zip(rated, agreements, strict=True) if (r or 0) > best - UNRELATED]
    if len(rivals) == 1 and best in agreements:
        return rivals[0]
    untested = [one for one, r in zip(rated, agreements, strict=True) if r is None and one.span]
    offers: list[Flags] = [{"label_column": name} for name in worded]
    offers += map(_flags, rivals if best in agreements else untested)
    if offers and (fitter.kept or not fitter.has_text):
        raise sample.choice("no name tells which column holds its sentiment.", *offers)
    hints += [Choice("The text is scored, though a column may hold ratings.", *offers)]
    return None


def _flags(scale: Scores | Labels) -> Flags:
    if isinstance(scale, Labels):
        return {"label_column": scale.column}
    return {"score_column": scale.column, "score_range": scale.span}


def check_scale(fitter: Fitter, scale: Scale, free: Sequence[str], times: pl.Series | None) -> None:
    """Refuse a new topic's scale of numbers where the posts speak against it."""
    if isinstance(scale, Probabilities) or scale.span is None:
        return
    name, kept, witness, (low, high) = scale.column, fitter.kept, fitter.witness, scale.span
    is_known = kept and (kept.range == scale.span or not scale.is_stated)
    if is_known or (low < high and (scale.is_stated or low < 0)):
        return
    for other in names.candidates("verdict", free):
        with suppress(Choice):
            witness.labels = witness.labels or fitter.fit("verdict", other)
    others = [{"label_column": witness.labels.columns[0]}] if witness.labels else []

    def doubt(cause: str, *spans: ranges.Range) -> Choice:
        offers = [{"score_range": span} for span in spans]
        return Choice(f"the column {name!r} {cause}.", *offers, *others, FROM_TEXT)

    agreement = witness.agreement(scale)
    if witness.contradicts(scale):
        raise doubt(f"from {low:g} to {high:g} goes against {witness.name}", (high, low))
    if low > high and (agreement or 0) < AGREES:
        raise Choice("--score-range takes the most negative score first, as in 1 5.")
    if scale.span == (1, 5) and witness.finds_negative(scale, 0.5, 1, share=0.8):
        cause = f"gives 4 or 5 to posts that are negative by {witness.name}"
        raise doubt(f"{cause}, so it may be out of ten", (1, 10), (1, 5))
    ratings = as_number(fitter.sample.cells[name])
    if high == 10 and times is not None and (day := ranges.out_of_five_until(ratings, times)):
        raise doubt(f"changes between five and ten points on {day}; each part needs its own range")
    is_vague = vocabulary.squash(name) in ("score", "label")
    if is_vague and agreement is not None and agreement < UNRELATED:
        raise doubt(f"does not agree with {witness.name}", scale.span)
