"""Simulated streams for the tests and the detection benchmark.

Each post has a hidden Gaussian opinion, reported on a scale of a few steps. A day moves the
opinions' centre (mood) and width (heat). A day is drawn as counts, so any volume is cheap.
"""

from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import ndtr

from ghvae import sql
from ghvae.model.arrays import WINDOW_DAYS
from ghvae.store.session import Session

START = date(2023, 3, 1)
KINDS = ("quiet", "shift", "ramp", "spike", "polarisation")
RAMP_DAYS = 12

# name: (the values a post can have, the cuts between them)
_CUTS = np.linspace(0.4, 2.2, 10)
SCALES = {
    "scores": (np.linspace(-1, 1, 21), np.r_[-_CUTS[::-1], _CUTS]),
    "labels": (np.array([-1.0, 0, 1]), np.array([-0.5, 0.5])),
    "stars": (np.linspace(-1, 1, 5), np.array([-1.3, -0.9, -0.5, 0.1])),
    "two labels": (np.array([-1.0, 1]), np.array([0.0])),
    "rare labels": (np.array([-1.0, 0, 1]), np.array([-2.0, 1.6])),
}


@dataclass(frozen=True)
class Recipe:
    volume: int = 200
    scale: str = "scores"
    days: int = 150
    spread: float = 0.08  # of the mood from day to day
    persistence: float = 0.25
    tail_df: float = 12
    rhythm: tuple[float, ...] = (0,) * 7  # of the mood, Monday first
    wander: float = 0.0  # a slow part of the mood, as a share of `spread`
    volume_spread: float = 0.3
    gaps: float = 0.0  # the share of days without posts
    surges: float = 0.0  # the share of days with 30 times the posts
    moods: tuple[tuple[float, float], ...] = ()  # other kinds of day: each one's share and offset
    cycle: tuple[float, float] = (1, 0)  # of the mood: its length in days, and its height


@dataclass(frozen=True)
class Stream:
    values: np.ndarray
    counts: np.ndarray  # [days, values]
    kind: str = "quiet"
    day: int = 0  # of the change

    @property
    def due(self):
        """An alarm on one of these days catches the change."""
        days = {"quiet": 0, "spike": 1, "ramp": RAMP_DAYS + 3}.get(self.kind, 3)
        return range(self.day, self.day + days)

    def posts(self, day):
        return np.repeat(self.values, self.counts[day])


def profile(kind, day, days):
    """The share of its full size that a change has on each day."""
    age = np.arange(days) - day
    if kind == "ramp":
        return np.clip((age + 1) / RAMP_DAYS, 0, 1)
    return {"quiet": age * 0, "spike": age == 0}.get(kind, age >= 0).astype(float)


def simulate(rng, recipe, kind="quiet", day=0, size=0.0, course=None):
    """`size` is in deviations of an ordinary day; `course` replaces the kind's own profile."""
    values, cuts = SCALES[recipe.scale]
    centre = np.array([rng.normal(0.1, 0.15), 0])
    spread = recipe.spread * np.array([1, 0.6])
    ordinary = spread * _persistent(rng, recipe.days, recipe.persistence, recipe.tail_df)
    ordinary += recipe.wander * spread * _persistent(rng, recipe.days, 0.97, 100)
    ordinary[:, 0] += np.array(recipe.rhythm)[(np.arange(recipe.days) + START.weekday()) % 7]

    ordinary[:, 0] += recipe.cycle[1] * np.sin(2 * np.pi * np.arange(recipe.days) / recipe.cycle[0])
    if recipe.moods:
        shares, offsets = zip(*recipe.moods, strict=True)
        other = rng.choice([0, *offsets], recipe.days, p=[1 - sum(shares), *shares])
        ordinary[:, 0] += other * (np.arange(recipe.days) != day)

    axis = int(kind == "polarisation")
    if size:
        feature = np.abs(values) if axis else values
        shares = _shares(cuts, centre + np.array([[0, 0], np.eye(2)[axis] * 0.01]))
        slope = (shares[1] - shares[0]) @ feature / 0.01
        variance = shares[0] @ feature**2 - (shares[0] @ feature) ** 2
        unit = np.sqrt(spread[axis] ** 2 + variance / recipe.volume / slope**2)
        course = profile(kind, day, recipe.days) if course is None else course
        ordinary[:, axis] += size * unit * course

    volume = recipe.volume * rng.lognormal(0, recipe.volume_spread, recipe.days)
    volume *= np.where(rng.random(recipe.days) < recipe.surges, 30, 1)
    volume *= (rng.random(recipe.days) >= recipe.gaps) | (np.arange(recipe.days) == day)
    counts = rng.multinomial(rng.poisson(volume), _shares(cuts, centre + ordinary))
    return Stream(values, counts, kind, day)


def _shares(cuts, mood_and_heat):
    mood, heat = mood_and_heat[:, :1], mood_and_heat[:, 1:]
    return np.diff(ndtr((cuts - mood) / np.exp(heat)), prepend=0, append=1)


def _persistent(rng, days, persistence, df):
    shocks = rng.standard_t(df, (days + 100, 2)) * np.sqrt((df - 2) / df * (1 - persistence**2))
    return lfilter([1], [1, -persistence], shocks, axis=0)[100:]


def topic(number):
    return f"t{number:04}"


def tables(streams, min_posts=5):
    """The streams' segments, and their windows."""
    frames = []
    for number, stream in enumerate(streams):
        values, counts = stream.values, stream.counts
        frames.append(
            pl.DataFrame(
                {
                    "topic": topic(number),
                    "day": np.datetime64(START) + np.arange(len(counts)),
                    "n_posts": counts.sum(1),
                    "n_scored": counts.sum(1),
                    "sum_polarity": counts @ values,
                    "sum_intensity": counts @ np.abs(values),
                    "sum_polarity_sq": counts @ values**2,
                    "sum_intensity_sq": counts @ values**2,
                    "sum_cross": counts @ (values * np.abs(values)),
                    "frozen": False,
                    "incomplete": False,
                    "usable": counts.sum(1) >= min_posts,
                }
            )
        )
    days = pl.concat(frames)
    segments = days.filter(pl.col("n_posts") > 0)
    return segments, windows_of(segments, days)


def windows_of(segments, days):
    """The table `windows`, for each topic's days from its first to its last."""
    spans = days.group_by("topic").agg(first_day=pl.col("day").min(), last_day=pl.col("day").max())
    with closing(Session()) as db:
        length = {"window_days": WINDOW_DAYS}
        return db.frame(
            sql.relation("segments/windows"), length, spans=spans, recent_segments=segments
        )


def on(day):
    return START + timedelta(day)


def p_values(scores):
    """[topics, days], NaN where a day was not scored."""
    return scores.sort("topic", "day")["p_value"].to_numpy().reshape(scores["topic"].n_unique(), -1)
