"""Find and follow a trend in one topic's weekly means, which end on the latest Sunday.

A trend is a level that bends into a straight line. It must be large, plain beside the topic's own
wandering, still under way, and unlike a step, which is the mood's to report.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr

from ghvae.model.arrays import MEMORY_DAYS, Floats, Ints, rounded

WEEKS = MEMORY_DAYS // 7
MIN_WEEKS = 10  # with posts, since the trend began
MIN_CHANGE = 0.1  # of mean sentiment; a smaller one is not worth an analyst's time
# Of the slope's t-statistic. It is high because every week and every first week are tried, and
# because real moods wander more than one correlation can say.
MIN_STRENGTH = 6.0
STEP_EVIDENCE = 2.0  # log-likelihood by which a line must beat any step
END_EVIDENCE = 2.0  # log-likelihood by which "it has levelled off" must beat "it goes on"
LEVEL_WEEKS = 8  # a trend is over when it has been level this long

_WEEK = np.arange(WEEKS)
_BENDS = np.maximum(_WEEK - _WEEK[:, None], 0)  # [last level week, week]
_STEPS = (_BENDS > 0).astype(int)
_PLATEAUS = np.minimum(_WEEK, _WEEK[:, None])  # [last moving week, week]


@dataclass(frozen=True)
class Trend:
    """What is known of a trend on a Sunday. Days are day numbers."""

    started: int
    detected: int
    last: int  # the latest day on which it was moving
    level: float  # the mean sentiment before it
    size: float
    p_value: float
    ended: int | None = None


def begin(mean: Floats, weight: Floats, today: int) -> Trend | None:
    """`weight` is 0 for a week that does not count."""
    present = weight > 0
    if present.sum() <= MIN_WEEKS or not present[-1] or np.ptp(mean[present]) < MIN_CHANGE / 2:
        return None
    level, slope, squares = _fit(_BENDS, mean, weight)
    first = int(np.where(present, squares, np.inf).argmin())
    size = slope[first] * _BENDS[first, -1]
    if present[first + 1 :].sum() < MIN_WEEKS or abs(size) < MIN_CHANGE:
        return None

    residual = (np.sqrt(weight) * (mean - level[first] - slope[first] * _BENDS[first]))[present]
    variance = _long_run_variance(residual)
    flat = weight @ (mean - np.average(mean, weights=weight)) ** 2
    strength = np.sqrt(max(flat - squares[first], 0) / variance)
    like_a_step = (
        _fit(_STEPS, mean, weight)[2].min() - squares[first] < 2 * STEP_EVIDENCE * variance
    )
    if strength < MIN_STRENGTH or like_a_step:
        return None
    p_value = min(2 * WEEKS * stdtr(len(residual) - 3, -strength), 1)
    started = today - 7 * (WEEKS - 1 - first) + 1
    found = Trend(
        started, today, today, float(rounded(level[first])), size, float(f"{p_value:.3g}")
    )
    found = follow(found, mean, weight, today)
    return found if found.last == today and abs(found.size) >= MIN_CHANGE else None


def follow(trend: Trend, mean: Floats, weight: Floats, today: int) -> Trend:
    """The trend after one more week."""
    sundays = today - 7 * _WEEK[::-1]
    weight = weight * (sundays >= trend.started)
    weeks = np.flatnonzero(weight)
    if len(weeks) < MIN_WEEKS:
        return replace(trend, ended=today)
    level, slope, squares = _fit(_PLATEAUS, mean, weight)
    last = int(weeks[squares[weeks].argmin()])
    residual = np.sqrt(weight) * (mean - level[last] - slope[last] * _PLATEAUS[last])
    if squares[weeks[-1]] - squares[last] < 2 * END_EVIDENCE * _long_run_variance(residual[weeks]):
        last = int(weeks[-1])
    size = float(rounded(level[last] + slope[last] * last - trend.level))
    if min(size / trend.size, slope[last] / trend.size) <= 0:  # it has turned round
        return replace(trend, ended=today)
    ended = today if WEEKS - 1 - last >= LEVEL_WEEKS else None
    return replace(trend, last=int(sundays[last]), size=size, ended=ended)


def _fit(courses: Ints, mean: Floats, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """Weighted least squares on each course: the level, the slope and the squares left over."""
    centre, centres = np.average(mean, weights=weight), courses @ weight / weight.sum()
    apart = courses - centres[:, None]
    products = apart @ (weight * (mean - centre))
    slope = products / (apart**2 @ weight + 1e-9)
    return centre - slope * centres, slope, weight @ (mean - centre) ** 2 - slope * products


def _long_run_variance(residual: Floats) -> float:
    """A week's variance as it counts in a long mean, given that weeks resemble their neighbours."""
    squares, weeks = residual @ residual + 1e-9, len(residual)
    # Fitting a line takes about 2 / weeks off the correlation.
    correlation = np.clip(residual[1:] @ residual[:-1] / squares + 2 / weeks, 0, 0.9)
    return float(squares / (weeks - 3) * (1 + correlation) / (1 - correlation))
