"""How well scores agree with labels. A post that the scorer cannot read counts as wrong."""

from dataclasses import dataclass
from statistics import fmean

import polars as pl

CLASS_NAMES = {-1: "negative", 0: "neutral", 1: "positive"}
UNREAD = "unread"
NEUTRAL_RATING = 0.2  # nearer to 0 is neutral: three stars of five, or 5 and 6 of 1 to 10
VADER_CUT_OFF = 0.05  # that of VADER's authors


@dataclass(frozen=True)
class Accuracy:
    posts: int
    macro_recall: float  # the mean recall of the classes that the labels have
    sign_recall: float | None  # the same for positive against negative, by the score's sign
    unread_share: float
    confusion: dict[str, dict[str, int]]  # by label, then by the scorer's class


def as_labels(ratings: pl.Series) -> pl.Series:
    """-1, 0 or 1, from a file's own sentiment."""
    return (ratings.sign() * (ratings.abs().round(6) >= NEUTRAL_RATING)).cast(pl.Int64)


def accuracy(posts: pl.DataFrame, probabilistic: bool) -> Accuracy:
    """`posts` has `label`, `sentiment` and `intensity`.

    A probabilistic scorer's class is its likeliest. Where no label is neutral, the sign decides.
    """
    sentiment, intensity = pl.col("sentiment"), pl.col("intensity")
    sign = sentiment.sign().cast(pl.Int64)
    if not (posts["label"] == 0).any():
        found = sign
    elif probabilistic:
        found = sign * ((intensity + sentiment.abs()) / 2 > 1 - intensity)
    else:
        found = sign * (sentiment.abs() >= VADER_CUT_OFF)
    posts = posts.with_columns(found=found, sign=sign)
    counts = {(label, one): n for label, one, n in posts.group_by("label", "found").len().rows()}
    return Accuracy(
        posts=len(posts),
        macro_recall=_macro_recall(posts, "found") or 0.0,
        sign_recall=_macro_recall(posts.filter(pl.col("label") != 0), "sign"),
        unread_share=posts["sentiment"].null_count() / len(posts),
        confusion={
            CLASS_NAMES[label]: {
                name: counts.get((label, one), 0)
                for one, name in [*CLASS_NAMES.items(), (None, UNREAD)]
            }
            for label in posts["label"].unique().sort()
        },
    )


def _macro_recall(posts: pl.DataFrame, found: str) -> float | None:
    right = pl.col(found).eq_missing(pl.col("label"))
    recalls = posts.group_by("label").agg(recall=right.mean())["recall"]
    return fmean(recalls) if len(recalls) else None
