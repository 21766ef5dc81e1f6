"""Which column, if any, holds the posts' sentiment, and on what scale.

Names and values decide. The posts themselves may then refuse a reading, or find a rating that no
name points to. So without a scorer a file is read the same, or a message says what is open.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from ghvae.readers.advice import Choice, Flags
from ghvae.readers.choice import ranges
from ghvae.readers.choice.agreement import AGREES, UNRELATED, Witness
from ghvae.readers.choice.ranges import STRAY_SHARE, Range, Values
from ghvae.readers.choice.sample import MOST, Sample
from ghvae.readers.exports.reddit import REDDIT
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.cells import as_number, shown
from ghvae.readers.fields.labels import VERDICTS, is_graded, is_sentiment, label_value
from ghvae.readers.fields.names import USUAL, WORDED
from ghvae.readers.fields.scales import Labels, Probabilities, Scale, Scores
from ghvae.readers.topic_scale import BY_NAMES, TopicScale

_FROM_TEXT: Flags = {"from_text": True}
_POINTS = r"^(10|[1-9])([.,][05])?$"
_ANY_RANGE = "If it is sentiment, add --score-range LOW HIGH, the most negative first."


class _Doubt(Choice):
    """A column holds the posts' sentiment, and its scale is open. Another may stand in for it."""


@dataclass
class SentimentChooser:
    sample: Sample
    free: Sequence[str]
    has_text: bool
    times: pl.Series | None  # of the sample's rows
    kept: TopicScale | None  # the scale that the file's topics share
    witness: Witness
    hints: list[Choice]

    def choose(self, flagged: tuple[str, str] | None) -> Scale | None:
        """`flagged` is a role and its column. None means that the text is to be scored."""
        kept = self.kept
        if not flagged and self.has_text and kept and kept.kind == "text" and kept.note:
            return None
        scale = self._fitted(*flagged, is_flagged=True) if flagged else self._found()
        if scale:
            self._check(scale)
        return scale.on(kept) if scale and kept else scale

    def _found(self) -> Scale | None:
        """The first column whose name and values fit; one of the topic's own kind comes first."""
        fitted: list[Scale] = []
        misfits: dict[str, Choice] = {}
        for role, name in self._named():
            try:
                fitted.append(self._fitted(role, name))
            except Choice as misfit:
                misfits.setdefault(name, misfit)
                continue
            if not self.kept or fitted[-1].on(self.kept).for_topic.kind == self.kept.kind:
                return fitted[-1]
        if fitted:
            return fitted[0]
        is_new = self.kept is None
        if self.has_text and not is_new and self.kept.kind == "text":  # type: ignore[union-attr]
            return None
        for misfit in misfits.values():
            if isinstance(misfit, _Doubt):
                raise misfit
        if unnamed := self._unnamed():
            return unnamed
        if misfits and not (self.has_text and is_new):
            raise next(iter(misfits.values()))
        if not self.has_text:
            prose = [name for name in self.free if self.sample[name].is_prose]
            raise self.sample.choice(
                "no column holds text or sentiment.",
                *({"text_column": name} for name in prose),
                otherwise="If one does, name it with --text-column, --score-column or "
                "--label-column.",
            )
        for misfit in misfits.values():
            cause = f"The text is scored, since {misfit}"
            self.hints.append(Choice(cause, *misfit.offers, otherwise=" "))
        return None

    def _named(self) -> Iterator[tuple[str, str]]:
        weakest = USUAL if self.kept and self.kept.note == BY_NAMES else WORDED
        found = {
            role: names.candidates(role, self.free, weakest)
            for role in ("score", "positive", "label", "stars", "verdict")
        }
        if not names.candidates("negative", self.free):
            found["positive"] = []
        last = []
        for role, columns in found.items():
            for name in columns:
                numbers = as_number(self.sample.spread[name]).drop_nulls()
                has_fractions = (numbers % 1 != 0).any()
                if role == "score" and name in found["label"] and not has_fractions:
                    continue  # `sentiment` may be either
                if role == "label" and has_fractions:
                    if name in found["score"] or not names.candidates(role, [name], names.NESTED):
                        continue  # `sentiment_magnitude` has no sign
                    role_here = "score"
                else:
                    role_here = role
                if name == "score" and self.sample.table.platform is REDDIT and not has_fractions:
                    continue
                # Such a score may be a classifier's confidence, and such a rating a thumb.
                lowest = {"score": 0, "stars": -1}.get(role_here)
                is_small = lowest is not None and numbers.is_between(lowest, 1).all()
                if is_small and len(numbers) and not ranges.is_signed_by_name(name):
                    last.append((role_here, name))
                else:
                    yield role_here, name
        yield from last

    def _fitted(self, role: str, name: str, is_flagged: bool = False) -> Scale:
        """Raises Choice where the column's values are not those of its role."""
        if role == "positive":
            return self._probabilities(name)
        stated = self.sample.options.score_range
        values = Values.of(self.sample, name, in_percent=bool(stated) and 100 in (stated or ()))
        if not (values.n or values.words):
            if is_flagged or not self.has_text:
                return Labels(name) if role == "label" else Scores(name, *stated or (-1, 1))
            raise Choice(f"the column {name!r} is empty.")
        if role == "verdict" or values.words.total() > values.n:
            return self._labels(name, values, role == "verdict", is_flagged)
        kind = "classes" if role == "label" else "scores"
        span = stated or self._kept_range(kind, role)
        if span is None:
            span = self._range(role, name, values, is_flagged)
        elif not values.fit(span) or (kind == "classes" and values.share(*sorted(span)) < 0.998):
            limit = (
                "--score-range"
                if stated
                else f"its topic keeps the scale {str(self.kept)!r}, which"
            )
            raise self._misfit(name, values, f"but {limit} runs from {span[0]:g} to {span[1]:g}")
        if role == "label":
            return Labels(name, span=span, is_stated=bool(stated))
        return Scores(name, *span, is_stated=bool(stated))

    def _kept_range(self, kind: str, role: str) -> Range | None:
        if not self.kept or self.kept.kind != kind:
            return None
        return self.kept.range or ((1, 5) if role == "stars" else (-1, 1))

    def _range(self, role: str, name: str, values: Values, is_flagged: bool) -> Range:
        """The range of a column of numbers, where neither the user nor the topic gives one."""
        if role == "label":
            if span := values.as_classes():
                return span
            raise self._misfit(name, values, "which are no usual classes", flag="label_column")
        low, high = values.bounds
        if vocabulary.squash(name) == "score" and values.are_whole and not is_flagged:
            return self._whole_scores(name, values)
        if role == "stars" and values.are_whole and low >= 0 and high <= 1:
            return (1, 5) if low == 1 else (0, 1)
        if values.fit((-1, 1)) and values.share(-1, 1) > 0.5 and (low < 0 or high <= 1):
            return (-1, 1) if low < 0 else self._unsigned(name, values)
        if role == "stars" and ranges.is_average(self.sample, name):
            raise self._misfit(name, values, "and holds averages")
        if (role == "stars" or is_flagged) and (span := values.as_rating()):
            return span
        kind = _Doubt if role == "stars" and high <= 100 else Choice
        raise self._misfit(name, values, "which is no usual scale", kind)

    def _whole_scores(self, name: str, values: Values) -> Range:
        """A plain `score` of whole numbers may be stars, thumbs up and down, or votes."""
        columns, (low, high) = self.sample.table.columns, values.bounds
        is_open = not (self.kept and self.kept.kind == "text" and low >= 0)
        if is_open and not names.candidates("votes", columns):
            of_reviews = any(map(names.is_of_reviews, columns))
            if of_reviews and low == high == 1:
                cause = f"every {name!r} is 1, which may be one star or a thumb up."
                raise _Doubt(cause, {"score_range": (1, 5)}, {"score_range": (0, 1)})
            if (low, high) == (0, 1) or (of_reviews and low == high == 0):
                return 0, 1
            if low >= -1 and high <= 1:
                return -1, 1
            span = values.as_rating()
            if span == (1, 5) and values.share(1, 5) >= 1 - STRAY_SHARE:
                if of_reviews or values.end_at(5):
                    return span
            elif span and span[1] == 10 and of_reviews and values.end_at(10):
                return span
        if not self.has_text:
            raise self._misfit(name, values, "and may count votes")
        raise Choice(f"the column {name!r} runs from {low:g} to {high:g}, and may count votes.")

    def _unsigned(self, name: str, values: Values) -> Range:
        """0 may be neutral or the most negative, and then no post would ever count as negative."""
        if values.may_be_signed or ranges.is_signed_by_name(name):
            return -1, 1
        scale = Scores(name, 0, 1)
        if values.fill_zero_to_one or (
            (self.witness.agreement(scale) or 0) >= AGREES
            and self.witness.finds_negative(scale, -1, -0.3, share=0.6)
        ):
            return 0, 1
        raise _Doubt(
            f"no {name!r} is below 0, so 0 may be the most negative score or a neutral one.",
            *({"score_range": span} for span in ((0, 1), (-1, 1))),
            _FROM_TEXT,
        )

    def _misfit(
        self,
        name: str,
        values: Values,
        why: str,
        kind: type[Choice] = Choice,
        flag: str = "score_column",
    ) -> Choice:
        column = {} if kind is _Doubt else {flag: name}
        offers = [column | {"score_range": span} for span in values.likely_ranges()]
        low, high = min(values.numbers), max(values.numbers)
        return kind(
            f"the column {name!r} runs from {low:g} to {high:g}, {why}.",
            *offers,
            *([_FROM_TEXT] if kind is _Doubt else []),
            otherwise=_ANY_RANGE,
        )

    def _labels(self, name: str, values: Values, is_verdict: bool, is_flagged: bool) -> Labels:
        counts = values.words + Counter({f"{x:g}": n for x, n in values.numbers.items()})
        n_verdicts = sum(n for word, n in counts.items() if word.lower() in VERDICTS)
        n_known = sum(n for word, n in counts.items() if label_value(word) is not None)
        is_verdict = is_verdict or (is_flagged and n_verdicts > n_known)
        if is_verdict and n_verdicts > (0.5 if is_flagged else MOST) * counts.total():
            return Labels(name, is_verdict=True)
        # A set of emotions has `neutral` too, and is no scale of sentiment.
        is_polar = any(map(label_value, counts)) or n_known > MOST * counts.total()
        if is_polar and (is_flagged or 2 * n_known >= counts.total()):
            return Labels(name, is_graded(counts))
        examples = ", ".join(shown(word) for word, _ in counts.most_common(5))
        raise Choice(f"the column {name!r} holds {examples}, which are no labels of sentiment.")

    def _probabilities(self, positive: str) -> Probabilities:
        negative = names.candidates("negative", self.free)[0]
        both = pl.DataFrame([as_number(self.sample.cells[name]) for name in (positive, negative)])
        totals = both.drop_nulls().sum_horizontal()
        for whole in (1, 100) if any((one % 1 != 0).any() for one in both) else (1,):
            if len(totals) and totals.is_between(0, 1.02 * whole).sum() >= MOST * len(totals):
                return Probabilities(positive, negative, whole)
        raise Choice(f"the columns {positive!r} and {negative!r} are not probabilities.")

    def _unnamed(self) -> Scale | None:
        """Under any name: words that can only be sentiment, or stars that agree with the texts."""
        worded, rated = [], []
        for name in self.free:
            profile = self.sample[name]
            if profile.filled < 0.5 or not 1 < profile.distinct <= 11:
                continue
            if all(map(is_sentiment, profile.values.unique())) and names.is_of_the_post(name):
                worded.append(name)
            elif profile.share(_POINTS) >= MOST and profile.distinct < len(profile.values):
                values = Values.of(self.sample, name)
                span = values.as_rating()
                if span and values.share(span[1] - 1, span[1]) >= ranges.MIN_TOP_SHARE:
                    rated.append(Scores(name, *span))
        if len(worded) == 1:
            return self._fitted("label", worded[0])
        agreements = {one.column: self.witness.agreement(one) for one in rated}
        best = max([AGREES, *filter(None, agreements.values())])
        # The ratings of a thing's parts agree with the text almost as well as that of the whole.
        rivals = [one for one in rated if (agreements[one.column] or 0) > best - UNRELATED]
        if len(rivals) == 1 and agreements[rivals[0].column] == best:
            return rivals[0]
        open_ones = rivals or [one for one in rated if agreements[one.column] is None]
        offers: list[Flags] = [{"label_column": name} for name in worded]
        offers += [{"score_column": one.column, "score_range": one.span} for one in open_ones]
        if offers and (self.kept or not self.has_text):
            raise self.sample.choice("no name tells which column holds its sentiment.", *offers)
        if offers:
            self.hints.append(Choice("The text is scored. A column may hold ratings.", *offers))
        return None

    def _check(self, scale: Scale) -> None:
        """Refuse a new topic's scale of numbers where the posts speak against it."""
        if isinstance(scale, Probabilities) or scale.span is None:
            return
        name, witness, (low, high) = scale.column, self.witness, scale.span
        is_known = self.kept and (self.kept.range == scale.span or not scale.is_stated)
        if is_known or (low < high and (scale.is_stated or low < 0)):
            return
        for other in names.candidates("verdict", self.free):
            with suppress(Choice):
                witness.labels = self._fitted("verdict", other) if other != name else None
        others = [{"label_column": witness.labels.columns[0]}] if witness.labels else []

        def doubt(cause: str, *spans: Range) -> Choice:
            offers = [{"score_range": span} for span in spans]
            return Choice(f"{cause}.", *offers, *others, _FROM_TEXT)

        agreement = witness.agreement(scale)
        if witness.contradicts(scale):
            cause = (
                f"the column {name!r}, read from {low:g} to {high:g}, goes against {witness.name}"
            )
            raise doubt(cause, (high, low))
        if low > high and (agreement or 0) < AGREES:
            raise Choice("--score-range takes the most negative score first, as in 1 5.")
        if scale.span == (1, 5) and witness.finds_negative(scale, 0.5, 1, share=0.8):
            cause = f"posts with 4 or 5 in {name!r} are negative by {witness.name}"
            raise doubt(f"{cause}, so it may be out of ten", (1, 10), (1, 5))
        if high == 10 and self.times is not None:
            day = ranges.out_of_five_until(as_number(self.sample.cells[name]), self.times)
            if day:
                cause = f"the scale of {name!r} changes between five and ten points on {day}"
                raise doubt(
                    f"{cause}. Give each part its own --score-range, or read another source"
                )
        is_vague = vocabulary.squash(name) in ("score", "label")
        if is_vague and agreement is not None and agreement < UNRELATED:
            raise doubt(f"the column {name!r} does not agree with {witness.name}", scale.span)
