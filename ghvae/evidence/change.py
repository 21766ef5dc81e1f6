"""What changed between two periods, and how much of that change a group of posts carries."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

Row = dict[str, Any]

MOODS = ("very negative", "negative", "neutral", "positive", "very positive")
NEUTRAL = 0.05  # as in `n_negative`: a post is negative or positive beyond this
# A surge of one term adds few posts or none, and any group would be all of so small a change.
LEAST_ADDED = 0.25
BUSY = 1.5  # days that raised no event are told as a surge from this many times the usual posts
CLEAR_CHANGE = 2  # and as a change of mood from this many standard errors
NEWS_PULL = 0.25  # a neutral post in a surge tells what happened, so it may be quoted too


@dataclass(frozen=True)
class Period:
    """All the posts of the days before an event, or of its own days."""

    posts: int
    posts_a_day: float | None  # None until one of the days has ended
    sentiment: float | None
    intensity: float | None
    moods: list[float | None]  # the share of each of MOODS


@dataclass(frozen=True)
class MeanChange:
    """The mean sentiment, or intensity, moved."""

    measure: str
    usual: float
    size: float

    @property
    def sign(self) -> int:
        return 1 if self.size > 0 else -1

    @property
    def relevant(self) -> pl.Expr:
        return pl.col("sentiment").is_not_null()

    @property
    def pull(self) -> pl.Expr:
        """How far a post leans the way of the change."""
        return (pl.col(self.measure) - self.usual) * self.sign

    def carried_by(self, sample: pl.DataFrame, group: pl.Expr) -> float:
        """The share of the change that goes when the group's posts are left out."""
        value = pl.col(self.measure)
        before, during = (
            sample.filter(during=side).select(value.mean() - value.filter(~group).mean()).item()
            for side in (False, True)
        )
        if during is None:  # the group is all there is
            return 1.0
        # The group may pull the same way on ordinary days, and that part is no change.
        return _share((during - (before or 0)) / self.size) if self.size else 0.0


@dataclass(frozen=True)
class Surge:
    """Posts were added: negative ones (`sign` -1), positive ones (1), or any (0)."""

    sign: int
    added: float  # the share of such posts that is beyond the expected
    measure: str = "sentiment"

    @property
    def relevant(self) -> pl.Expr:
        return pl.lit(True)

    @property
    def pull(self) -> pl.Expr:
        return pl.col("sentiment").fill_null(0) * self.sign + NEWS_PULL

    def carried_by(self, sample: pl.DataFrame, group: pl.Expr) -> float:
        """The share of the growth that goes when the group's posts are left out."""
        if self.sign:
            sample = sample.filter(pl.col("sentiment") * self.sign > NEUTRAL)
        before, during = (
            sample.filter(during=side).select(group.mean()).item() or 0.0 for side in (False, True)
        )
        return _share((during - before) / (1 - before) / self.added) if before < 1 else 0.0


Change = MeanChange | Surge


def change_of(event: Row, before: Period, during: Period) -> Change:
    measure = "intensity" if event["kind"] == "polarisation" else "sentiment"
    usual, now = getattr(before, measure), getattr(during, measure)
    if usual is None or now is None:
        return Surge(0, _added(event, "posts", before, during))
    if event["kind"] is None:  # any days that someone asks about
        moved = abs(now - usual) > CLEAR_CHANGE * _standard_error(before, during)
        surged = not moved or growth(event, before, during) >= BUSY
        sign = moved * (1 if now > usual else -1)
    else:
        surged, sign = event["kind"] == "surge", {"down": -1, "up": 1}.get(event["direction"], 0)
    if not surged:
        return MeanChange(measure, usual, now - usual)
    return Surge(sign, _added(event, "negative" if sign < 0 else "posts", before, during))


def growth(event: Row, before: Period, during: Period) -> float:
    """The event's posts over the usual."""
    if event.get("posts_during") and event.get("expected_posts"):
        return event["posts_during"] / event["expected_posts"]
    if during.posts_a_day and before.posts_a_day:
        return during.posts_a_day / before.posts_a_day
    return 1.0


def _added(event: Row, counted: str, before: Period, during: Period) -> float:
    seen, expected = event.get(f"{counted}_during"), event.get(f"expected_{counted}")
    if seen and expected is not None:
        return max(1 - expected / seen, LEAST_ADDED)
    return max(1 - 1 / growth(event, before, during), LEAST_ADDED)


def _standard_error(before: Period, during: Period) -> float:
    """Of the change of mean, with each earlier post taken at the middle of its mood."""
    middles, shares = np.linspace(-0.8, 0.8, len(MOODS)), np.array(before.moods)
    variance = shares @ middles**2 - (shares @ middles) ** 2
    return float(np.sqrt(max(variance, 0) * (1 / before.posts + 1 / during.posts)))


def _share(value: float) -> float:
    return min(1.0, max(0.0, value))
