"""The signal of counts: are there more negative posts, and more posts, than there should be?

Where the posts turn negative without growing in number, their negative share shows it sooner.
"""

from typing import NamedTuple

import numpy as np

from ghvae.detection.surge import deviation, forecast, rolling

NEGATIVE_BELOW = -0.05
SPANS = (3, 12, 24, 72)  # hours: a sudden burst, a working day, a day, and a slow rise
# On a topic that is driven by news, volume rises first, and a scorer may miss the anger. Where days
# vary by chance alone the other posts only add noise, so this weight falls with the dispersion.
VOLUME_WEIGHT = 0.4
# Deviations taken off the share's score, or it would raise a topic's ordinary peaks, and with them
# the bar for every surge. It is the least, in halves, at which the real streams keep their alarms.
SHARE_HANDICAP = 0.5
# The share also rises when a source of calm posts stops, so it may lead the count of negative posts
# by only this many deviations. At 1, about 4% of simulated stops are taken for a surge.
SHARE_LEAD = 1.0
LEAST_SCORED = 0.2  # a topic with a smaller share of posts with sentiment is judged on volume
_SPAN_DAYS = max(SPANS) // 24
LOOKBACK_DAYS = forecast.LOOKBACK_DAYS + deviation.DISPERSION_DAYS + _SPAN_DAYS


class Counts(NamedTuple):
    """Some topics' days. The first three are [topics, days, 24], the others [topics, days]."""

    posts: np.ndarray
    negative: np.ndarray
    hour_length: np.ndarray  # 1, but 0 or 2 when the clocks change; 0 for hours still to come
    undated: np.ndarray  # the posts at the stroke of midnight, whose time is only a date
    undated_negative: np.ndarray
    scored: np.ndarray  # posts with sentiment
    ordinary: np.ndarray  # whether the day may be learned from


class Scores(NamedTuple):
    """Scores are in deviations, [topics, days, 24], and NaN where an hour cannot be judged."""

    rolling: np.ndarray
    of_day: np.ndarray  # the same, of spans that stop at the day's start
    rhythm: np.ndarray  # each hour's share of the level
    usual_posts: np.ndarray  # the others are [topics, days]
    usual_negative: np.ndarray  # NaN without sentiment
    dispersion: np.ndarray  # of a whole day's posts
    whole_day: "_Day"

    def posts_needed(self, score: np.ndarray) -> np.ndarray:
        """The negative posts, or without sentiment the posts, that would give each day a score.

        The added posts are taken to be negative, and spread over the day.
        """
        day, has_sentiment = self.whole_day, ~np.isnan(self.usual_negative)
        low, high = np.zeros(score.shape), np.full(score.shape, 21.0)  # logs of the added posts
        for _ in range(16):
            middle = (low + high) / 2
            enough = day.score(np.expm1(middle), has_sentiment) >= score
            low, high = np.where(enough, low, middle), np.where(enough, middle, high)
        expected = np.where(has_sentiment, day.negative, day.posts)
        return np.where(np.isnan(self.dispersion), np.nan, np.ceil(expected + np.expm1(high)))


class _Day(NamedTuple):
    """A whole day's forecast."""

    posts: np.ndarray
    negative: np.ndarray
    dispersions: tuple[np.ndarray, ...]  # of posts, of negative posts and of their share

    def score(self, added: np.ndarray, has_sentiment: np.ndarray) -> np.ndarray:
        """With this many more negative posts."""
        posts, negative = self.posts + added, self.negative + added
        of_posts, of_negative, of_share = (
            deviation.scores(count, expected, deviation.variation(dispersion, usual))
            for count, expected, usual, dispersion in zip(
                (posts, negative, negative),
                (self.posts, self.negative, posts * self.negative / self.posts),
                (self.posts, self.negative, self.negative),
                self.dispersions,
                strict=True,
            )
        )
        return _combined(of_posts, of_negative, of_share, has_sentiment, self.dispersions[0])


def score(counts: Counts, first: int) -> Scores:
    """The scores of the days from number `first`. Those before it are history."""
    totals = counts.posts.sum(axis=2)
    present = forecast.collected(totals)
    learned = present & counts.ordinary
    weekly = forecast.weekly_rhythm(np.where(learned, totals, np.nan))
    posts_level, negative_level = (
        forecast.level(np.where(learned, hourly.sum(axis=2) / weekly, np.nan))
        for hourly in (counts.posts, counts.negative)
    )
    timed = _without(counts.posts, counts.undated)
    daily = forecast.daily_rhythm(timed * learned[..., None], posts_level.usual)
    rhythm = weekly[..., None] * daily * counts.hour_length
    has_sentiment = rolling.sum_before(counts.scored, forecast.LEVEL_DAYS) > (
        LEAST_SCORED * rolling.sum_before(totals, forecast.LEVEL_DAYS)
    )

    # Posts that have only a date are spread over their day, which is then judged at its end.
    judged = 2 * counts.undated[..., None] <= counts.posts.cumsum(axis=2)
    judged[..., -1] = True
    judged &= (present & np.isfinite(posts_level.usual))[..., None] & (counts.hour_length > 0)

    recent = np.s_[:, max(first - deviation.DISPERSION_DAYS - _SPAN_DAYS, 0) :]
    new = np.s_[:, first - totals.shape[1] :]

    def spread_out(hourly: np.ndarray, undated: np.ndarray) -> np.ndarray:
        return _without(hourly[recent], undated[recent]) + (undated[..., None] * daily)[recent]

    def against(hourly: np.ndarray, factor: np.ndarray, level: np.ndarray) -> _Deviations:
        return _Deviations(hourly, factor, level[recent], judged[recent], learned[recent])

    posts = spread_out(counts.posts, counts.undated)
    negative = spread_out(counts.negative, counts.undated_negative)
    kinds = (
        against(posts, rhythm[recent], posts_level.current),
        against(negative, rhythm[recent], negative_level.current),
        # The share: negative posts against the usual part of those that did come.
        against(negative, posts / posts_level.current[recent][..., None], negative_level.current),
    )
    _, dispersions = zip(*(kind.over(24, new) for kind in kinds), strict=True)
    of_days = has_sentiment[new][..., None], dispersions[0][..., None]
    highest = np.full((2, *rhythm[new].shape), -np.inf)
    for hours in SPANS:
        of_posts, of_negative, of_share = (kind.over(hours, new)[0] for kind in kinds)
        highest = np.maximum(highest, _combined(of_posts, of_negative, of_share, *of_days))
    scores, scores_of_day = np.where(judged[new], highest, np.nan)
    usual_negative = np.where(has_sentiment, negative_level.usual, np.nan)
    whole_day = _Day(
        (posts_level.current * weekly)[new], (negative_level.current * weekly)[new], dispersions
    )
    usual = (posts_level.usual[new], usual_negative[new])
    return Scores(scores, scores_of_day, rhythm[new], *usual, dispersions[0], whole_day)


def _combined(
    of_posts: np.ndarray,
    of_negative: np.ndarray,
    of_share: np.ndarray,
    has_sentiment: np.ndarray,
    dispersion: np.ndarray,
) -> np.ndarray:
    """One score from the three deviations. `dispersion` is that of a whole day's posts."""
    added = of_negative + VOLUME_WEIGHT * (1 - 1 / dispersion) * (of_posts - of_negative)
    turned = np.minimum(of_share - SHARE_HANDICAP, of_negative + SHARE_LEAD)
    return np.where(has_sentiment, np.maximum(added, turned), of_posts)


class _Deviations:
    """One kind of count against its forecast, which is the day's level times the hour's factor."""

    def __init__(
        self,
        hourly: np.ndarray,
        factor: np.ndarray,
        level: np.ndarray,
        judged: np.ndarray,
        learned: np.ndarray,
    ) -> None:
        counted = judged.any(axis=2, keepdims=True) | (hourly > 0).any(axis=2, keepdims=True)
        counted &= np.isfinite(level)[..., None]
        self.counts = np.where(counted, hourly, 0)
        self.expected = np.where(counted, factor * level[..., None], 0)
        self.level, self.learned = level, judged & learned[..., None]

    def over(self, hours: int, new: tuple[slice, slice]) -> tuple[np.ndarray, np.ndarray]:
        """The new days' scores, across midnight and within the day, and their dispersion."""
        shape = self.counts.shape
        counts, expected = (
            deviation.span_sums(hourly.reshape(shape[0], -1), hours).reshape(shape)
            for hourly in (self.counts, self.expected)
        )
        learned_hours = self.learned.sum(axis=2)
        squares = (deviation.residuals(counts, expected) ** 2 * self.learned).sum(axis=2)
        squares /= np.where(learned_hours > 0, learned_hours, np.nan)
        dispersion = deviation.dispersion(squares, self.level, hours)[new]
        variation = deviation.variation(dispersion, self.level[new] * hours / 24)[..., None]
        across = deviation.scores(counts[new], expected[new], variation)
        of_day = across.copy()
        counts, expected = (
            hourly[new][..., :hours].cumsum(axis=2) for hourly in (self.counts, self.expected)
        )
        of_day[..., :hours] = deviation.scores(counts, expected, variation)
        return np.stack([across, of_day]), dispersion


def _without(hourly: np.ndarray, undated: np.ndarray) -> np.ndarray:
    """Take the undated posts out of the day's first hour with posts, which is where they are."""
    return np.diff(np.maximum(hourly.cumsum(axis=2) - undated[..., None], 0), axis=2, prepend=0)
