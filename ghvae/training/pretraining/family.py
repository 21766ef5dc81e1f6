"""The family of simulated streams that the shipped models learn from.

A topic has a usual histogram of posts. A day tilts it exponentially, along polarity and intensity,
by an amount that is measured in posts' deviations. Arrays are [streams, ...] and then the days.

The shares and ranges here are the model's prior: what it takes a topic to be like until the
topic's own history says otherwise. They cover what real streams show (docs/model.md), and more.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ghvae.model.arrays import Floats, Ints, Mask

VALUES = np.linspace(-1, 1, 9)  # that a post can have
FEATURES = np.stack([VALUES, np.abs(VALUES)])
MOMENTS = np.concatenate([FEATURES, FEATURES[[0, 0, 1]] * FEATURES[[0, 1, 1]]])
ALARM = 4.2  # a day this many deviations out would have raised an alarm

# Each scale's share of the topics, and how much weight it tends to put on each value.
SCALES = {
    "scores": (0.5, [0.2, 0.7, 1.4, 1.4, 5, 1.6, 1.8, 1, 0.3]),
    "labels": (0.12, [2.5, 0, 0, 0, 4, 0, 0, 0, 3]),
    "stars": (0.32, [3, 0, 0.7, 0, 0.8, 0, 1.1, 0, 5]),
    "votes": (0.06, [2.5, 0, 0, 0, 0, 0, 0, 0, 4]),
}


@dataclass(frozen=True)
class Streams:
    histogram: Floats  # [streams, values]
    to_tilt: Floats  # [streams, 2, 2] from a mood to the tilt that gives about that mood
    mood: Floats  # [streams, 2, days]
    unit: Floats  # [streams, 1, 1] the deviation of an ordinary day's mean
    count: Ints  # [streams, days]
    copies: Floats  # [streams, 1] posts that repeat one opinion
    incident: Mask  # [streams, days] days that an alarm would have kept out of windows

    def moments(self, rng: np.random.Generator, rows: Ints, days: Ints) -> Floats:
        """Draw these days' posts, and give their means, squares and cross product: [days, 5]."""
        tilt = (self.to_tilt[rows] @ self.mood[rows, :, days, None])[..., 0]
        odds = self.histogram[rows] * np.exp((tilt @ FEATURES).clip(-20, 20))
        opinions = np.ceil(np.maximum(self.count[rows, days], 1) / self.copies[rows, 0])
        drawn = rng.multinomial(opinions.astype(int), odds / odds.sum(1, keepdims=True))
        return drawn @ MOMENTS.T / opinions[:, None]


class Planted(NamedTuple):
    streams: Streams
    due: Mask  # [streams, days] an alarm on one of these days catches the change


class _Dice:
    """Draws one value for each stream, shaped to broadcast over [streams, 2, days]."""

    def __init__(self, rng: np.random.Generator, streams: int, days: int) -> None:
        self.rng, self.shape, self.day = rng, (streams, 1, 1), np.arange(days)

    def between(self, low: float, high: float) -> Floats:
        return self.rng.uniform(low, high, self.shape)

    def log_between(self, low: float, high: float) -> Floats:
        return np.exp(self.between(np.log(low), np.log(high)))

    def chance(self, share: float) -> Mask:
        return self.between(0, 1) < share

    def each_day(self, share: Floats | float) -> Mask:
        return self.rng.random((self.shape[0], 1, len(self.day))) < share

    def normal(self, dimensions: int = 2) -> Floats:
        return self.rng.standard_normal((self.shape[0], dimensions, len(self.day)))

    def direction(self, falls: float) -> Floats:
        """Mostly along polarity. Strong feelings tend to come with a change, either way."""
        angle = self.rng.normal(0.1, 0.35, self.shape)
        sign = np.where(self.chance(falls), -1, 1)
        return np.concatenate([sign * np.cos(angle), np.sin(angle)], 1)


def simulate(rng: np.random.Generator, streams: int, days: int) -> Streams:
    """Streams of ordinary days, some with past incidents and small changes that went unnoticed."""
    dice = _Dice(rng, streams, days)
    histogram, to_tilt = _scales(rng, streams)
    volume = np.where(dice.chance(0.75), dice.log_between(3, 400), dice.log_between(400, 30_000))
    count = _counts(dice, volume)
    copies = np.where(dice.chance(0.25), dice.log_between(1, 3), 1)
    spread = dice.log_between(0.03, 0.25) * np.where(dice.chance(0.15), 0.3, 1)
    spread = np.where(dice.chance(0.05) & (volume < 50), dice.between(0.2, 0.45), spread)
    unit = np.sqrt(spread**2 + copies / volume)

    shocks = _shocks(dice)
    persistence = np.where(dice.chance(0.12), dice.between(0.55, 0.9), dice.between(-0.15, 0.55))
    persistence = persistence.clip(0)
    mood = _lasting(shocks, persistence)
    # On most real streams the level wanders over weeks, often by more than days differ.
    wander = dice.chance(0.75) * dice.log_between(0.4, 4.5)
    mood += wander * _lasting(dice.normal(), 1 - dice.log_between(0.005, 0.12))
    mood /= np.maximum(wander, 1)
    # Intensity varies less than polarity, and may move with it.
    together = dice.between(-0.6, 0.6) * dice.chance(0.5)
    mood[:, 1:] = dice.between(0.2, 1.0) * (together * mood[:, :1] + mood[:, 1:])
    mood *= spread
    noise = copies / np.maximum(count[:, None], 1)
    wild = (shocks**2).sum(1, keepdims=True) * spread**2 / (spread**2 + noise) > ALARM**2

    incidents = _incidents(dice)
    mood += unit * (_rhythm(dice) + _second_kind(dice) + _unnoticed_change(dice) + incidents)
    noticed = wild | (np.linalg.norm(incidents, axis=1, keepdims=True) > dice.between(3, 4.5))
    noticed &= dice.day >= 7
    return Streams(histogram, to_tilt, mood, unit, count, copies[:, 0], noticed[:, 0])


def plant(rng: np.random.Generator, streams: Streams, first: Ints) -> Planted:
    """Give each stream one change, on its day in `first`, of a size that is only just visible."""
    count, _, days = streams.mood.shape
    dice = _Dice(rng, count, days)
    kind = rng.choice(["spike", "step", "ramp"], dice.shape, p=[0.27, 0.56, 0.17])
    age, rise = dice.day - first[:, None, None], np.round(dice.between(6, 18))
    course = np.select([kind == "spike", kind == "step"], [age == 0, age >= 0], (age + 1) / rise)
    size = np.where(kind == "step", dice.between(2, 4.5), dice.between(3, 6))
    # Seven in ten changes of mean are falls. A third move only intensity, mostly upwards.
    way = dice.direction(falls=0.7)
    polarising = way[:, ::-1] * np.where(dice.chance(0.85), 1, -1) * np.sign(way[:, :1])
    way = np.where((kind == "step") & dice.chance(0.6), polarising, way)
    to_catch = np.select([kind == "spike", kind == "step"], [1, 3], rise + 2)
    mood = streams.mood + streams.unit * size * way * course.clip(0, 1)
    return Planted(replace(streams, mood=mood), ((age >= 0) & (age < to_catch))[:, 0])


def _scales(rng: np.random.Generator, streams: int) -> tuple[Floats, Floats]:
    shares, weights = (np.array(values) for values in zip(*SCALES.values(), strict=True))
    weights = weights[rng.choice(len(shares), streams, p=shares)]
    histogram = weights * rng.lognormal(0, 0.5, weights.shape)
    histogram *= np.exp(rng.normal(0, [0.5, 0.6], (streams, 2)) @ FEATURES)
    mostly_neutral = (rng.random((streams, 1)) < 0.06) * rng.uniform(1, 3, (streams, 1))
    histogram *= np.exp(-mostly_neutral * FEATURES[1])
    histogram /= histogram.sum(1, keepdims=True)
    centred = FEATURES - (histogram @ FEATURES.T)[..., None]
    covariance = (centred * histogram[:, None]) @ centred.transpose(0, 2, 1) + 1e-3 * np.eye(2)
    return histogram, np.linalg.inv(np.linalg.cholesky(covariance)).transpose(0, 2, 1)


def _counts(dice: _Dice, volume: Floats) -> Ints:
    swings = dice.between(0.1, 0.8) * _lasting(dice.normal(1), dice.between(0, 0.8))
    weekend = (dice.day + np.round(dice.between(0, 7))) % 7 < 2
    rate = volume * np.exp(swings - weekend * dice.chance(0.5) * dice.between(0, 1.2))
    rate *= np.where(dice.each_day(np.where(dice.chance(0.3), 0.03, 0)), dice.log_between(3, 30), 1)
    rate *= ~dice.each_day(dice.chance(0.12) * dice.between(0.05, 0.4))
    return dice.rng.poisson(rate[:, 0])


def _shocks(dice: _Dice) -> Floats:
    """Of about unit variance: some with heavy tails, some with restless spells."""
    df = dice.log_between(2.5, 30)
    shocks = dice.normal()
    size = shocks.shape[0], 1, shocks.shape[2]
    own, shared = (dice.rng.chisquare(df, shape) / df for shape in (shocks.shape, size))
    shocks /= np.sqrt(np.where(dice.chance(0.5), own, shared) * df / (df - 1.5))
    # A wild day is often a batch of angry or of happy posts, which moves both dimensions.
    angle = np.where(dice.chance(0.6), np.pi / 4, dice.between(0, np.pi / 2))
    shocks = np.cos(angle) * shocks + np.sin(angle) * shocks[:, ::-1] * [[-1], [1]]
    restless = dice.chance(0.2) * dice.between(0.15, 0.45)
    return shocks * np.exp(restless * _lasting(dice.normal(1), dice.between(0.9, 0.98)))


def _lasting(shocks: Floats, persistence: Floats) -> Floats:
    """Values with the shocks' variance, each carrying over a share of the one before."""
    result, kept = shocks.copy(), persistence[..., 0]
    for day in range(1, shocks.shape[-1]):
        result[..., day] = kept * result[..., day - 1] + np.sqrt(1 - kept**2) * shocks[..., day]
    return result


def _rhythm(dice: _Dice) -> Floats:
    """A run of one to three days that differ, or seven different days."""
    run = (np.arange(7) + np.round(dice.between(0, 7))) % 7 < np.round(dice.between(0.8, 2.8))
    week = np.where(dice.chance(0.7), run * dice.direction(0.5), dice.normal()[..., :7] / 2)
    return dice.chance(0.3) * dice.log_between(0.4, 7) * week[..., dice.day % 7]


def _second_kind(dice: _Dice) -> Floats:
    second = dice.each_day(dice.chance(0.13) * dice.between(0.1, 0.5))
    return second * dice.log_between(2.5, 15) * dice.direction(falls=0.3)


def _unnoticed_change(dice: _Dice) -> Floats:
    since = dice.day > dice.between(0, len(dice.day))
    return dice.chance(0.25) * since * dice.between(0.5, 2.5) * dice.direction(0.5)


def _incidents(dice: _Dice) -> Floats:
    """Each fades within a few days."""
    begins = dice.each_day(dice.chance(0.35) * dice.between(0.003, 0.025))
    size = begins * (1.5 + dice.rng.exponential(2.5, begins.shape))
    # People often begin to collect posts because something has just happened.
    at_start = dice.chance(0.12) * (dice.day == np.floor(dice.between(0, 7)))
    size += at_start * dice.log_between(10, 60)
    fade = dice.between(0, 0.6)
    return _lasting(size, fade) / np.sqrt(1 - fade**2) * dice.direction(falls=0.75)
