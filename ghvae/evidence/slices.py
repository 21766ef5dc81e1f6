"""The values of the posts' columns that carry a change: a version, a channel, a language.

A slice is held against the other posts that have its column. Its mood changed if it moved further
than theirs (a difference in differences). Its share grew if it did so beyond the column's own
swings from day to day. Both tests allow for the number of slices tried (Bonferroni).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import ndtri

from ghvae.evidence.change import Change, MeanChange, Row
from ghvae.evidence.phrases import Floats, Mask
from ghvae.themes.words import Ints

SLICES = 5
CHANCE = 0.01  # of naming any slice in an event where all of them moved alike
MIN_POSTS = 5  # in a slice, and outside it
MIN_CARRIED = 0.1  # of the change
# Moods that start apart move unequally when the same anger reaches all, so a slice must move this
# many times as far as the rest. It is under 2, which is the ratio when two of three slices turn.
FURTHER = 1.75
RESTATED = 0.8  # a column that explains this much of the variance is the sentiment by another name
DATED = 0.5  # one whose values depend this much on the day is a date or a batch
_CHANGED = {(True, False): "mood", (False, True): "share", (True, True): "both"}
_MIN_FREEDOM = 10  # degrees, to estimate a spread from
_SPREAD_FLOOR = 1e-4  # of a variance, where all posts have the same score


class Column(NamedTuple):
    name: str
    values: list[str]
    posts: Ints  # the sample's rows that have the column
    codes: Ints  # the place in `values` of each


class Posts(NamedTuple):
    """The sample as arrays."""

    during: Mask
    day: Ints
    mood: Floats  # signed so that the change is upwards; NaN without sentiment


class Tested(NamedTuple):
    column: Column
    code: int
    mood_score: float  # in standard deviations, like the next; 0 where it does not apply
    share_score: float


class Moments(NamedTuple):
    """Of one period, for each slice or for each slice's rest."""

    n: Floats
    mean: Floats
    variance: Floats  # of that mean


def find_slices(sample: pl.DataFrame, change: Change) -> list[Row]:
    """The surest slice first. The next is sought without its posts, so that none echoes it."""
    posts = Posts(
        sample["during"].to_numpy(),
        (sample["day"].rank("dense") - 1).to_numpy().astype(np.int64),
        sample[change.measure].to_numpy() * change.sign,
    )
    columns = list(_columns(sample))
    left = np.ones(len(sample), dtype=bool)
    rows: list[Row] = []
    while columns and len(rows) < SLICES:
        tested = [t for column in columns for t in _test(column, posts, left, change)]
        enough = -ndtri(CHANCE / 2 / max(len(tested), 1))
        for found in sorted(tested, key=lambda t: -round(max(t.mood_score, t.share_score), 6)):
            mood, share = found.mood_score >= enough, found.share_score >= enough
            if not (mood or share):
                return rows
            row = _row(sample, found, change)
            if row["of_change"] >= MIN_CARRIED:
                rows.append(row | {"changed": _CHANGED[mood, share]})
                left[found.column.posts[found.column.codes == found.code]] = False
                break
        else:
            break
    return rows


def _columns(sample: pl.DataFrame) -> Iterator[Column]:
    indexed = sample.select("language", "attributes").with_row_index("post")
    own = indexed.select("post", "attributes").explode("attributes").unnest("attributes")
    languages = indexed.select("post", key=pl.lit("language"), value="language")
    cells = pl.concat([own, languages]).drop_nulls()
    cells = cells.unique(["post", "key"], keep="first", maintain_order=True)
    for (name,), group in cells.sort("key", "post").group_by("key", maintain_order=True):
        values = group["value"].unique().sort()
        if len(values) > 1:
            codes = (group["value"].rank("dense") - 1).to_numpy().astype(np.int64)
            yield Column(str(name), values.to_list(), group["post"].to_numpy().astype(int), codes)


def _test(column: Column, posts: Posts, left: Mask, change: Change) -> list[Tested]:
    kept = left[column.posts]
    codes, size = column.codes[kept], len(column.values)
    rows = column.posts[kept]
    during, day, mood = posts.during[rows], posts.day[rows], posts.mood[rows]
    now, was = (np.bincount(codes[side], minlength=size) for side in (during, ~during))
    tried = np.flatnonzero((now >= MIN_POSTS) & (now.sum() - now >= MIN_POSTS))
    # A column that is newer than the days before has nothing to be compared with.
    if not len(tried) or was.sum() < 2 * MIN_POSTS:
        return []
    swing = _share_swing(codes[~during], day[~during], size)
    angle = 2 * (np.arcsin(np.sqrt(now / now.sum())) - np.arcsin(np.sqrt(was / was.sum())))
    share_score = angle / np.sqrt(1 / now.sum() + 1 / was.sum() + swing) * (swing < DATED)
    mood_score = np.zeros(size)

    scored = ~np.isnan(mood)
    earlier, later = scored & ~during, scored & during
    if change.sign and min(earlier.sum(), later.sum()) >= 2 * MIN_POSTS:
        if _restates_mood(codes[scored], mood[scored], during[scored], size):
            return []
        spread = _mood_swing(codes[earlier], day[earlier], mood[earlier], size)
        before, rest_before = _moments(codes[earlier], mood[earlier], size)
        after, rest_after = _moments(codes[later], mood[later], size)
        # A value without a past, such as a new version, starts from the mood of the others.
        both_known = (before.n >= MIN_POSTS) & (rest_before.n >= MIN_POSTS)
        usual = mood[earlier].mean()
        moved = after.mean - np.where(both_known, before.mean, usual)
        rest_moved = rest_after.mean - np.where(both_known, rest_before.mean, usual)
        now_variance = after.variance + rest_after.variance
        variance = now_variance + both_known * (before.variance + rest_before.variance)
        further = (moved > FURTHER * np.maximum(rest_moved, 0)) & (after.n >= MIN_POSTS)
        mood_score = further * (moved - rest_moved) / np.sqrt(spread * variance)
        if isinstance(change, MeanChange):
            # A larger share moves the mean only if the slice differs from the rest.
            apart = (after.mean - rest_after.mean) / np.sqrt(spread * now_variance)
            share_score = np.minimum(share_score, apart)
    return [Tested(column, int(code), mood_score[code], share_score[code]) for code in tried]


def _moments(codes: Ints, mood: Floats, size: int) -> tuple[Moments, Moments]:
    sums = np.array([np.bincount(codes, mood**power, size) for power in (0, 1, 2)])
    # A few posts may all have one score, so no group is taken for calmer than the whole.
    least = max(float(mood.var()), _SPREAD_FLOOR)

    def of(n: Floats, total: Floats, squares: Floats) -> Moments:
        count = np.maximum(n, 1)
        mean = total / count
        return Moments(n, mean, np.maximum(squares / count - mean**2, least) / count)

    return of(*sums), of(*(sums.sum(axis=1, keepdims=True) - sums))


def _restates_mood(codes: Ints, mood: Floats, during: Mask, size: int) -> bool:
    """Whether the value tells a post's mood in both periods, as a label or a rating would."""
    slices, _ = _moments(codes, mood, size)
    common = slices.n[codes] >= MIN_POSTS
    if (common & ~during).sum() < 2 * MIN_POSTS:
        return False
    residual = (mood - slices.mean[codes])[common]
    before = mood[common & ~during]
    return bool(residual.var() < (1 - RESTATED) * min(before.var(), mood[common].var()))


def _by_day(codes: Ints, day: Ints, size: int, weights: Floats | None = None) -> Floats:
    """A table of days by slices."""
    days, row = np.unique(day, return_inverse=True)
    sums = np.bincount(row * size + codes, weights, len(days) * size)
    return sums.astype(float).reshape(-1, size)


def _share_swing(codes: Ints, day: Ints, size: int) -> float:
    """How alike the values of two posts of one day are: the intraclass correlation."""
    counts = _by_day(codes, day, size)
    daily, share = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / len(codes)
    by_chance = (len(counts) - 1) * (share @ (1 - share))
    if not by_chance or daily.mean() <= 1:
        return 0.0
    dispersion = ((counts - daily * share) ** 2 / daily).sum() / by_chance
    return max(0.0, float((dispersion - 1) / (daily.mean() - 1)))


def _mood_swing(codes: Ints, day: Ints, mood: Floats, size: int) -> float:
    """How much more slices part from each other on ordinary days than sampling explains."""
    residual = mood
    for group in (day, codes):
        means = np.bincount(group, residual) / np.maximum(np.bincount(group), 1)
        residual = residual - means[group]
    counts, sums = _by_day(codes, day, size), _by_day(codes, day, size, residual)
    freedom = np.count_nonzero(counts) - len(counts) - np.count_nonzero(counts.any(axis=0)) + 1
    if freedom < _MIN_FREEDOM:
        return 1.0
    square = (sums**2 / np.maximum(counts, 1)).sum() / freedom
    return max(1.0, float(square / max(mood.var(), _SPREAD_FLOOR)))


def _row(sample: pl.DataFrame, found: Tested, change: Change) -> Row:
    column, inside = found.column, pl.col("inside")
    posts = sample.select("during", "sentiment", "intensity")[column.posts]
    posts = posts.with_columns(inside=column.codes == found.code)
    before, during = (posts.filter(during=side) for side in (False, True))
    return {
        "item": f"{column.name} = {column.values[found.code]}",
        "before": before["inside"].mean(),
        "during": during["inside"].mean(),
        "sentiment": during.filter(inside)["sentiment"].mean(),
        "sentiment_before": before.filter(inside)["sentiment"].mean(),
        "item_posts": during["inside"].sum(),
        "of_change": change.carried_by(posts, inside),
    }
