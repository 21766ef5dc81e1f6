"""A topic's weekly rhythm, without assuming which days differ or that any do.

Each candidate rhythm is a linear model with a g-prior, whose evidence has a closed form. The
candidates are averaged by that evidence, so a topic without a rhythm pays almost nothing.
"""

from typing import NamedTuple

import numpy as np

from ghvae.model.arrays import LOOKBACK_DAYS, Floats, Mask

WEEKDAYS = np.tile(np.eye(7), (LOOKBACK_DAYS // 7, 1))
# A run of one to three days that differs from the rest, such as any country's weekend.
RUNS = np.array([np.roll(np.arange(7) < n, by) for n in (1, 2, 3) for by in range(7)], float).T
# The share of an apparent difference that is noise; at 1 there is no true difference.
RUN_NOISE = np.array([0.1, 0.002])
FREE_NOISE = np.array([1, 0.4, 0.1, 0.02, 0.002])
FREE_PRIOR = np.array([0.4, 0.12, 0.08, 0.06, 0.04])
RUN_PRIOR = (1 - FREE_PRIOR.sum()) / RUNS.shape[1] / len(RUN_NOISE)


class Rhythm(NamedTuple):
    offsets: Floats  # [topics, 2, 7]
    error: Floats  # [topics, 2, 1] variance of the first offset
    parameters: Floats  # [topics, 2, 1] the degrees of freedom that the fit used up


def fit_rhythm(values: Floats, weight: Floats, present: Mask, days: Floats) -> Rhythm:
    """`values` are [topics, 2, days]; `days` counts those that the level has not used up."""
    weighted = weight * values
    mass, total = weight @ WEEKDAYS, weighted @ WEEKDAYS
    whole = _sum(mass)
    centre = _sum(total) / whole
    total = total - mass * centre
    # The constant keeps days that repeat exactly from dividing zero by zero.
    squares = _sum(weighted * values) - whole * centre**2 + 1e-6
    weekdays = _sum(present @ WEEKDAYS > 0) - 1

    free = total / (mass + 1e-300)
    free_left = squares - (1 - FREE_NOISE) * _sum(free * total)
    free_evidence = np.log(FREE_PRIOR) + weekdays / 2 * np.log(FREE_NOISE)
    free_evidence = free_evidence - days / 2 * np.log(free_left)

    inside = (mass @ RUNS / whole).clip(1e-9, 1 - 1e-9)
    run_mass = whole * inside * (1 - inside)
    contrast = total @ RUNS / run_mass
    run_noise = RUN_NOISE[:, None, None, None]
    run_left = squares - (1 - run_noise) * contrast**2 * run_mass
    run_evidence = np.log(RUN_PRIOR * np.sqrt(run_noise)) - days / 2 * np.log(run_left)

    best = np.maximum(free_evidence.max(-1), run_evidence.max((0, -1)))[..., None]
    free_odds, run_odds = np.exp(free_evidence - best), np.exp(run_evidence - best)
    odds = _sum(free_odds) + _sum(run_odds.sum(0))
    free_kept, run_kept = free_odds / odds * (1 - FREE_NOISE), run_odds / odds * (1 - run_noise)

    run_share = run_kept.sum(0)
    runs = run_share * contrast
    offsets = _sum(free_kept) * free + runs @ RUNS.T - _sum(runs * inside)

    # The first offset's error: noise within each candidate, plus their disagreement.
    variance = (_sum(free_odds * free_left) + _sum((run_odds * run_left).sum(0))) / odds / days
    typical = whole / (days + 1)
    unseen = 1 / np.maximum(mass[..., :1], typical / 4) - 1 / whole
    lever = (RUNS[0] - inside) ** 2
    noise = _sum(free_kept) * unseen + _sum(run_share * lever / np.maximum(run_mass, typical / 4))
    second_moment = _sum(free_kept * (1 - FREE_NOISE)) * free[..., :1] ** 2
    second_moment += _sum((run_kept * (1 - run_noise)).sum(0) * lever * contrast**2)
    error = variance * noise + np.maximum(second_moment - offsets[..., :1] ** 2, 0)
    return Rhythm(offsets, error, _sum(free_kept) * weekdays + _sum(run_share))


def _sum(values: Floats | Mask) -> Floats:
    return values.sum(-1, keepdims=True)
