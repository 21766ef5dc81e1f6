"""What a column's values, over the whole file, say about their scale."""

import re
from collections import Counter
from dataclasses import dataclass

import polars as pl

from ghvae.readers.choice.sample import Sample
from ghvae.readers.fields.cells import as_number, as_text, is_missing
from ghvae.readers.fields.scales import as_code

MAX_DISTINCT = 1_000  # values that are counted; more are no classes
STRAY_SHARE = 0.02  # of values that may be slips, outside a scale that is still theirs
# People use the top of a scale. Few posts get five votes while none gets six.
MIN_TOP_SHARE, MIN_ROWS = 0.1, 20

Range = tuple[float, float]  # the most negative value, and the most positive

_CLASSES = [  # the codes that must occur, and those that may
    ({0, 1}, {0, 1}),
    ({0, 2}, {0, 1, 2}),
    ({0, 4}, {0, 1, 2, 3, 4}),
    ({5}, {1, 2, 3, 4, 5}),
    ({-2}, {-2, -1, 0, 1, 2}),
    ({-5}, {-5, 0, 5}),
]


@dataclass
class Values:
    name: str
    words: Counter[str]
    numbers: Counter[float]

    @classmethod
    def of(cls, sample: Sample, name: str, in_percent: bool = False) -> "Values":
        """Of the whole file, since one that is sorted by rating starts with a single class."""
        values, first = cls(name, Counter(), Counter()), as_number(sample.spread[name])
        is_plain = (first.is_between(-1, 0, closed="none")).any()  # signed scores need no more
        for cells in [sample.cells[name]] if is_plain else sample.scan(name):
            found = cells.alias("cell").value_counts().sort("count", descending=True)
            found = found.head(20 * MAX_DISTINCT)
            found = found.filter(~is_missing(found["cell"]))
            numbers = as_code(found["cell"], in_percent)
            for word, number, n in zip(
                as_text(found["cell"]), numbers, found["count"], strict=True
            ):
                if number is None:
                    values.words[word] += n
                else:
                    values.numbers[round(number, 6)] += n
            if len(values.words) + len(values.numbers) > MAX_DISTINCT:
                break
        return values

    @property
    def n(self) -> int:
        return self.numbers.total()

    @property
    def are_whole(self) -> bool:
        return all(number % 1 == 0 for number in self.numbers)

    @property
    def bounds(self) -> Range:
        """Less a stray value in a thousand, such as a row of totals."""
        ordered = sorted(self.numbers)

        def first_inside(numbers: list[float]) -> float:
            passed = 0
            return next(x for x in numbers if (passed := passed + self.numbers[x]) > self.n // 1000)

        return first_inside(ordered), first_inside(ordered[::-1])

    def share(self, low: float, high: float) -> float:
        return sum(n for number, n in self.numbers.items() if low <= number <= high) / self.n

    def fit(self, span: Range, stray_share: float = STRAY_SHARE) -> bool:
        low, high = (0, 5) if span == (1, 5) else sorted(span)
        n_outside = round(self.n * (1 - self.share(low, high)))
        return n_outside <= max(stray_share * self.n, self.n >= 3 and not self.are_whole)

    def end_at(self, top: float) -> bool:
        return self.n >= MIN_ROWS and self.share(top, top) >= MIN_TOP_SHARE

    def as_classes(self) -> Range | None:
        """The range of class numbers that follow a convention."""
        seen = {code for code, n in self.numbers.items() if n > STRAY_SHARE / 10 * self.n}
        if seen <= {-1, 0, 1} and seen not in ({0}, {0, 1}):
            return -1, 1
        ranges = ((min(all_), max(all_)) for some, all_ in _CLASSES if some <= seen <= all_)
        return next(ranges, None)

    def as_rating(self) -> Range | None:
        """Five stars, ten points, or stars written as tens: 10 to 50, or 20 to 100."""
        low, high = self.bounds
        if low < 0:
            return None
        if high <= 5 or (self.n >= MIN_ROWS and self.share(0, 5) >= 1 - STRAY_SHARE):
            return None if high in (3, 4) and self.n >= 100 and self.end_at(high) else (1, 5)
        if high == 10:
            return 0 if low < 1 else 1, 10
        step = high / 5
        is_tens = high in (50, 100) and low >= step and not any(x % step for x in self.numbers)
        return (step, high) if is_tens else None

    def likely_ranges(self) -> list[Range]:
        """To offer, where the values follow no convention. Larger numbers are counts."""
        low, high = self.bounds
        if low < 0:
            top = next((top for top in (1, 2, 5, 10, 100) if top >= max(-low, high)), None)
            return [(-top, top)] if top else []
        tops = [high] if high % 1 == 0 and 1 < high < 10 else []
        tops += [top for top in (1, 5, 10, 100) if top >= high][:1]
        return [(int(low >= 1 and 1 < top < 100), int(top)) for top in dict.fromkeys(tops)]

    @property
    def may_be_signed(self) -> bool:
        """Whether so few scores, none of them negative, say nothing against -1 to 1."""
        return len(self.numbers) < 5 and not ({0, 1} <= self.numbers.keys() and self.n >= 10)

    @property
    def fill_zero_to_one(self) -> bool:
        """Signed scores that spread this widely would not stop at 0, or would pile up on it."""
        tails = min(self.share(0, 0.25), self.share(0.75, 1))
        return self.n >= 100 and tails >= MIN_TOP_SHARE and self.share(0, 0) < 0.05


def is_average(sample: Sample, name: str) -> bool:
    """A person gives whole or half stars; 4.3 is the rating of the shop or the product."""
    numbers = as_number(sample.spread[name]).drop_nulls()
    is_stars = (numbers > 1).any() and (numbers <= 5).all()
    return is_stars and 2 * (numbers % 0.5 != 0).sum() > len(numbers)


def is_signed_by_name(name: str) -> bool:
    return bool(re.search("(?i)compound|polarity|vader", name))


def out_of_five_until(ratings: pl.Series, times: pl.Series) -> str | None:
    """The day on which ratings out of ten begin or end, if the others are out of five.

    A bad stretch has no rating above five either, but it has few fours and fives.
    """
    rows = pl.DataFrame({"rating": ratings, "time": times}).drop_nulls()
    for ordered in (rows.sort("time"), rows.sort("time", descending=True)):
        is_low = ordered["rating"] <= 5
        n_run = int(is_low.cum_min().sum())
        if 0 < n_run < rows.height:
            chance = (is_low[n_run:].sum() / (rows.height - n_run)) ** n_run
            if (
                n_run >= 10
                and chance < 1e-3
                and (ordered["rating"][:n_run] >= 4).sum() > 0.4 * n_run
            ):
                return f"{ordered['time'][n_run]:%Y-%m-%d}"
    return None
