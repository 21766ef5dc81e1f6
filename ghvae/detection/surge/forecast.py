"""How many posts each hour should bring: a level, times a weekly and a daily rhythm.

Each day's forecast uses earlier days only, and no wild day moves it far.
"""

from typing import NamedTuple

import numpy as np

from ghvae.detection.surge import rolling

LEVEL_DAYS = 28
RHYTHM_DAYS = 56
RECENT_DAYS = 5  # their median follows a lasting step after three days
FEWEST_DAYS = 4
GAP_POSTS = 8  # empty days are a gap once they should have held this many: chance gives e^-8
ORDINARY_VARIATION = 0.25  # of a day's count, besides chance; sets how far one day moves the level
BUSIEST_WEEKDAY = 2.5  # the most that one day counts for, in days of its week
PRIOR_WEEKS = 2  # of days that are all alike
LOOKBACK_DAYS = LEVEL_DAYS + 7 + RHYTHM_DAYS + LEVEL_DAYS  # gaps, weeks, weekdays, level


class Level(NamedTuple):
    """Posts on an average weekday, [topics, days]. NaN while there are too few days."""

    usual: np.ndarray  # holds through an incident
    current: np.ndarray  # the usual level, or that of the last days if it is higher


def collected(posts: np.ndarray) -> np.ndarray:
    """Which days had a collector running. `posts` is each day's count, NaN before the first."""
    has_posts = posts > 0
    low = rolling.quantile_before(np.where(has_posts, posts, np.nan), LEVEL_DAYS, 0.25)
    number = np.arange(posts.shape[1])
    empty_for = number - np.maximum.accumulate(np.where(has_posts, number, -1), axis=1)
    return has_posts | (empty_for * low < GAP_POSTS)


def weekly_rhythm(posts: np.ndarray) -> np.ndarray:
    """Each day's factor, from what its weekday brought against the week that it ended."""
    counted = np.isfinite(posts)
    week = rolling.sum_before(posts, 6) + posts
    days = rolling.count_before(posts, 6) + counted
    ratios = np.divide(posts * days, week, out=np.full(posts.shape, np.nan), where=week > 0)
    same_weekday = rolling.windows_before(np.minimum(ratios, BUSIEST_WEEKDAY), RHYTHM_DAYS)[
        ..., ::7
    ]
    weeks = np.isfinite(same_weekday).sum(axis=2)
    return (np.nansum(same_weekday, axis=2) + PRIOR_WEEKS) / (weeks + PRIOR_WEEKS)


def daily_rhythm(hourly: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Each hour's share of its day, [topics, days, 24]. A busy day counts as a usual one."""
    weight = np.fmin(usual / np.maximum(hourly.sum(axis=2), 1), 1)
    posts = rolling.sum_before(hourly * weight[..., None], RHYTHM_DAYS) + 1
    return posts / posts.sum(axis=2, keepdims=True)


def level(counts: np.ndarray) -> Level:
    """`counts` are free of the weekly rhythm, and NaN on days that are not to be learned."""
    median = rolling.quantile_before(counts, LEVEL_DAYS, 0.5)
    cap = median + 2 * np.sqrt(median + 1 + (ORDINARY_VARIATION * median) ** 2)
    days = rolling.count_before(counts, LEVEL_DAYS)
    total = rolling.capped_sum_before(counts, LEVEL_DAYS, cap) + 0.5  # Jeffreys' prior
    usual = np.where(days >= FEWEST_DAYS, total / np.maximum(days, 1), np.nan)
    recent = np.nan_to_num(rolling.quantile_before(counts, RECENT_DAYS, 0.5))
    return Level(usual, np.maximum(usual, recent))
