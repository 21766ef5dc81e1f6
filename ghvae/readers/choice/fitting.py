"""The scale on which one column's values can be read as sentiment."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from ghvae.readers.advice import FROM_TEXT, Choice
from ghvae.readers.choice.agreement import AGREES, Witness
from ghvae.readers.choice.ranges import STRAY_SHARE, Range, Values, is_average, is_signed_by_name
from ghvae.readers.choice.sample import MOST, Sample
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.cells import as_number, shown
from ghvae.readers.fields.labels import VERDICTS, is_graded, label_value
from ghvae.readers.fields.scales import Labels, Probabilities, Scale, Scores
from ghvae.readers.topic_scale import TopicScale


class Doubt(Choice):
    """A column holds the posts' sentiment, and its scale is open. Another may stand in for it."""


@dataclass
class Fitter:
    sample: Sample
    has_text: bool
    kept: TopicScale | None  # the scale that the file's topics share
    witness: Witness

    def fit(self, role: str, name: str, is_flagged: bool = False) -> Scale:
        """Raises Choice where the column's values are not those of its role."""
        if role == "positive":
            return self._probabilities(name)
        stated, kept = self.sample.options.score_range, self.kept
        values = Values.of(self.sample, name, in_percent=100 in (stated or ()))
        if not (values.n or values.words):
            if self.has_text and not is_flagged:
                raise Choice(f"the column {name!r} is empty.")
            return Labels(name) if role == "label" else Scores(name, *stated or (-1, 1))
        if role == "verdict" or values.words.total() > values.n:
            return _labels(values, role == "verdict", is_flagged)
        is_bare = vocabulary.squash(name) == "score" and values.are_whole and not is_flagged
        if is_bare and not stated and names.candidates("votes", self.sample.table.columns):
            raise Choice(f"the column {name!r} counts votes.")
        span = stated
        if kept and not stated and kept.kind == ("classes" if role == "label" else "scores"):
            span = kept.range or ((1, 5) if role == "stars" else (-1, 1))
        if span is None:
            span = self._bare_range(values) if is_bare else self._range(role, values, is_flagged)
        elif not values.fit(span, STRAY_SHARE / (10 if role == "label" else 1)):
            whose = "--score-range" if stated else "the scale that its topic keeps"
            raise _misfit(role, values, f"and {whose} from {span[0]:g} to {span[1]:g}")
        if role == "label":
            return Labels(name, span=span, is_stated=bool(stated))
        return Scores(name, *span, is_stated=bool(stated))

    def _range(self, role: str, values: Values, is_flagged: bool) -> Range:
        """Of a column of numbers, where neither the user nor the topic gives one."""
        low, high = values.bounds
        if role == "label":
            span = values.as_classes()
        elif role == "stars" and values.are_whole and 0 <= low <= high <= 1:
            span = (1, 5) if low == 1 else (0, 1)
        elif values.fit((-1, 1)) and (low < 0 or high <= 1):
            span = (-1, 1) if low < 0 else self._unsigned_range(values)
        elif role == "stars" and is_average(self.sample, values.name):
            raise _misfit(role, values, "and holds averages")
        else:
            span = values.as_rating() if role == "stars" or is_flagged else None
        if span is None:
            is_rating = role == "stars" and high <= 100
            raise _misfit(role, values, "which is no usual scale", is_rating)
        return span

    def _bare_range(self, values: Values) -> Range:
        """A plain `score` of whole numbers may be stars, thumbs up and down, or votes."""
        low, high = values.bounds
        of_reviews = any(map(names.is_of_reviews, self.sample.table.columns))
        if low < 0 or not (self.kept and self.kept.kind == "text"):
            if of_reviews and low == high == 1:
                cause = f"every {values.name!r} is 1, which may be one star or a thumb up."
                raise Doubt(cause, {"score_range": (1, 5)}, {"score_range": (0, 1)})
            if -1 <= low <= high <= 1:
                return (0, 1) if low == 0 and (high == 1 or of_reviews) else (-1, 1)
            span = values.as_rating()
            is_stars = span == (1, 5) and values.share(1, 5) >= 1 - STRAY_SHARE
            is_points = high == 10 and of_reviews and values.end_at(10)
            if span and (is_points or (is_stars and (of_reviews or values.end_at(5)))):
                return span
        raise _misfit("score", values, "and may count votes")

    def _unsigned_range(self, values: Values) -> Range:
        """0 may be neutral or the most negative, and then no post would ever count as negative."""
        if values.may_be_signed or is_signed_by_name(values.name):
            return -1, 1
        scale = Scores(values.name, 0, 1)
        if values.fill_zero_to_one or (
            (self.witness.agreement(scale) or 0) >= AGREES
            and self.witness.finds_negative(scale, -1, -0.3, share=0.6)
        ):
            return 0, 1
        cause = f"no {values.name!r} is below 0, so 0 may be the most negative score or neutral."
        raise Doubt(cause, {"score_range": (0, 1)}, {"score_range": (-1, 1)}, FROM_TEXT)

    def _probabilities(self, positive: str) -> Probabilities:
        negative = names.candidates("negative", self.sample.columns)[0]
        both = pl.DataFrame([as_number(self.sample.cells[name]) for name in (positive, negative)])
        totals = both.drop_nulls().sum_horizontal()
        for whole in (1, 100) if any((one % 1 != 0).any() for one in both) else (1,):
            if len(totals) and totals.is_between(0, 1.02 * whole).sum() >= MOST * len(totals):
                return Probabilities(positive, negative, whole)
        raise Choice(f"the columns {positive!r} and {negative!r} are not probabilities.")


def _labels(values: Values, is_verdict: bool, is_flagged: bool) -> Labels:
    counts = values.words + Counter({f"{x:g}": n for x, n in values.numbers.items()})
    n_verdicts = sum(n for word, n in counts.items() if word.lower() in VERDICTS)
    n_known = sum(n for word, n in counts.items() if label_value(word) is not None)
    is_verdict = is_verdict or (is_flagged and n_verdicts > n_known)
    if is_verdict and n_verdicts > (0.5 if is_flagged else MOST) * counts.total():
        return Labels(values.name, is_verdict=True)
    # A set of emotions has `neutral` too, and is no scale of sentiment.
    is_polar = any(map(label_value, counts)) or n_known > MOST * counts.total()
    if is_polar and (is_flagged or 2 * n_known >= counts.total()):
        return Labels(values.name, is_graded(counts))
    examples = ", ".join(shown(word) for word, _ in counts.most_common(5))
    raise Choice(f"the column {values.name!r} holds {examples}, which are no labels of sentiment.")


def _misfit(role: str, values: Values, why: str, is_rating: bool = False) -> Choice:
    name, low, high = values.name, min(values.numbers), max(values.numbers)
    column = {} if is_rating else {"label_column" if role == "label" else "score_column": name}
    return (Doubt if is_rating else Choice)(
        f"the column {name!r} runs from {low:g} to {high:g}, {why}.",
        *(column | {"score_range": span} for span in values.likely_ranges()),
        *([FROM_TEXT] if is_rating else []),
        otherwise="If it is sentiment, add --score-range LOW HIGH, the most negative first.",
    )
