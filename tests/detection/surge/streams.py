"""Simulated hourly counts with no incident in them, and the surges that they raise."""

import numpy as np

from ghvae.detection import budget
from ghvae.detection.surge import counts, verdict
from ghvae.detection.surge.findings import CALM_DAYS

WARM_UP_DAYS = 14


def quiet(random, topics, days, per_day, variation=0.25, memory=0.0):
    """Posts and negative posts, [topics, days, 24], each topic with rhythms of its own.

    A day's level is log-normal with this `variation`, and keeps a share `memory` of the last's.
    Each hour and the day's share of negative posts vary too.
    """
    hours = np.arange(24)
    peak, swing = random.uniform(0, 24, (topics, 1, 1)), random.uniform(0.3, 1.5, (topics, 1, 1))
    daily = np.exp(swing * np.cos(2 * np.pi * (hours - peak) / 24))
    weekend = random.uniform(0.4, 1.4, (topics, 1))
    weekly = np.where(np.arange(days) % 7 >= 5, weekend, 1)
    level = random.normal(0, variation, (topics, days))
    for day in range(1, days):
        level[:, day] = memory * level[:, day - 1] + np.sqrt(1 - memory**2) * level[:, day]
    rate = (weekly * np.exp(level))[..., None] * daily
    rate *= random.lognormal(0, variation, rate.shape)
    posts = random.poisson(rate * per_day / 24 / rate.mean(axis=(1, 2), keepdims=True))
    odds = random.uniform(0.1, 1, (topics, 1)) * random.lognormal(0, variation / 2, (topics, days))
    return posts, random.binomial(posts, (odds / (1 + odds))[..., None])


def alarmed(posts, negative, text=None, alarms_per_year=budget.DEFAULT_ALARMS):
    """Whether each hour alarms."""
    rate = budget.surge_rate(alarms_per_year)
    return judged(posts, negative, text, rate).p_values <= rate


def judged(posts, negative, text=None, rate=0.01):
    """`text` is each hour's highest score of a group of posts."""
    none = np.zeros(posts.shape[:2])
    ordinary = np.ones(posts.shape[:2], bool)
    hourly = counts.Counts(
        posts.astype(float), negative.astype(float), np.ones(posts.shape),
        none, none, posts.sum(axis=2).astype(float), ordinary,
    )  # fmt: skip
    unknown = np.full((len(posts), posts.shape[1] + 1), np.nan)
    return verdict.judge(
        counts.score(hourly, 0),
        np.full(posts.shape, np.nan) if text is None else text,
        verdict.History(*5 * [unknown], np.ones(unknown.shape, bool)),
        rate,
    )


def per_topic_year(hours):
    """Alarmed days with too few calm ones between them are one alarm."""
    days = hours.any(axis=2)[:, WARM_UP_DAYS:]
    found = sum(
        (np.diff(np.flatnonzero(own), prepend=-CALM_DAYS - 1) > CALM_DAYS).sum() for own in days
    )
    return found / days.size * budget.DAYS_A_YEAR
