"""Two kinds of ordinary day, such as match days and the rest: the window's two peaks.

Expectation-maximisation fits two Gaussians to the polarity of the lookback's days. It gives the
networks their starting point; they decide how far to trust it. Arrays here are [topics, days].
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ghvae.model.arrays import WINDOW_DAYS, Floats, Ints, Mask
from ghvae.model.context.baseline import BLOCKS

ITERATIONS = 8
CLIP = 3.5  # deviations; a few wild days are no kind of day
# Kurtosis less skewness squared less 1 is 2 for a Gaussian and 0 for two points. Days that are
# nearer the Gaussian than this are not worth a fit.
FLATNESS = 1.8
# The log-likelihood that a second peak must gain. By chance, one Gaussian gains the first figure
# about one time in fifty. A darker peak must gain more, since it would hide incidents.
EVIDENCE, DARKER_EVIDENCE = 3.5, 6.0
MIN_DAYS = 3  # of the rarer kind
# Kinds take turns. With fewer switches than this share of chance's, the level has moved instead.
MIN_SWITCHES = 0.5
# After a change of level both peaks have moved, and a day is of the kind that it is nearest then.
# The changes that are tried, in deviations within a kind, and what one must gain to be believed:
CHANGES = np.array([-8, -6.5, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6.5, 8])[:, None, None]
CHANGE_EVIDENCE = 2.5 + np.abs(CHANGES) / 4 + (CHANGES > 0)


class Kinds(NamedTuple):
    """Those topics that have two kinds of day."""

    rows: Ints
    second: Mask  # [rows, days + 1] the days of the rarer kind; the last is the day to score
    evidence: Floats  # [rows, 1]


class _Fit(NamedTuple):
    apart: Floats  # each day's distance from the lower peak
    inverse: Floats  # of each day's variance
    gap: Floats  # [topics, 1] between the peaks
    share: Floats  # [topics, 1] of days at the higher peak
    evidence: Floats  # [topics, 1] the gain in log-likelihood over one Gaussian

    def odds(self, apart: Floats) -> Floats:
        """The log odds that days at these distances are of the higher kind."""
        return logit(self.share) + self.gap * (apart - self.gap / 2) * self.inverse

    def log_density(self, apart: Floats) -> Floats:
        """Up to a constant."""
        return np.logaddexp(0, self.odds(apart)) - apart**2 * self.inverse / 2


def find_kinds(residual: Floats, count: Floats, ordinary: Mask) -> Kinds:
    """`residual` is each day's distance from its level, and includes the day to score."""
    days, noise = _total(ordinary), 1 / np.maximum(count, 1)
    centred = residual - _total(ordinary * residual[:, :-1]) / days
    deviation = np.sqrt(_total(ordinary * centred[:, :-1] ** 2) / days) + 1e-9
    standard = (centred / deviation).clip(-CLIP, CLIP)
    own = ordinary * standard[:, :-1]
    square = own * own
    variance = _total(square) / days + 1e-9
    skewness = _total(square * own) / days / variance**1.5
    flatness = _total(square * square) / days / variance**2 - skewness**2 - 1
    rows = np.flatnonzero((flatness < FLATNESS) & (days > 3 * MIN_DAYS))

    ordinary, noise = ordinary[rows], (noise / deviation**2)[rows]
    side = np.where(skewness[rows] < 0, -1, 1)
    fit = _fit(side * standard[rows], noise, ordinary)
    second = fit.odds(fit.apart) > 0
    share = _total(ordinary & second[:, :-1]) / days[rows]
    darker = ((side < 0) ^ (share > 0.5)) & (np.abs(share - 0.5) > 0.1)

    pairs = ordinary[:, 1:] & ordinary[:, :-1]
    switches = _total(pairs & (second[:, 1:-1] != second[:, :-2]))
    found = (
        (fit.evidence > np.where(darker, DARKER_EVIDENCE, EVIDENCE))
        & (switches > MIN_SWITCHES * 2 * share * (1 - share) * _total(pairs))
    )[:, 0]
    fit, rows, ordinary = _Fit(*(x[found] for x in fit)), rows[found], ordinary[found]
    unclipped = side[found] * (centred / deviation - standard)[rows]
    second = _higher(fit._replace(apart=fit.apart + unclipped), count[rows] > 0, side[found])
    second ^= _total(ordinary & second[:, :-1]) > days[rows] / 2
    enough = _total(ordinary & second[:, :-1])[:, 0] >= MIN_DAYS
    return Kinds(rows[enough], second[enough], fit.evidence[enough])


def _higher(fit: _Fit, present: Mask, side: Ints) -> Mask:
    """Which days are of the higher kind, allowing for one change of level within the window."""
    days = slice(-WINDOW_DAYS - 1, -1)
    recent = _Fit(fit.apart[:, days], fit.inverse[:, days], *fit[2:])
    changes = CHANGES * side / np.sqrt(recent.inverse.mean(-1, keepdims=True))
    gain = recent.log_density(recent.apart - changes) - recent.log_density(recent.apart)
    since = (present[:, days] * gain.clip(-CLIP * 2, CLIP * 2))[..., ::-1].cumsum(-1)
    since = np.hstack(since - CHANGE_EVIDENCE)
    change, age = np.divmod(since.argmax(-1), WINDOW_DAYS)
    size = changes[change, np.arange(len(change))] * (since.max(-1, keepdims=True) > 0)
    changed = np.arange(fit.apart.shape[1])[::-1] <= age[:, None] + 1
    return fit.odds(fit.apart - changed * size) > 0


def _fit(standard: Floats, noise: Floats, ordinary: Mask) -> _Fit:
    values, past_noise, days = standard[:, :-1], noise[:, :-1], _total(ordinary)
    single = np.maximum(_total(ordinary * (values**2 - past_noise)) / days, 0.01) + past_noise
    higher = (values > 0.5).astype(float)
    precision = ordinary / (0.3 + past_noise)
    level = _levels(values, precision * (1 - higher))
    for _ in range(ITERATIONS):
        share = (_total(ordinary * higher) + 1) / (days + 2)
        weight = precision * higher
        gap = _total(weight * (values - level)) / (_total(weight) + 1e-9)
        level = _levels(values - higher * gap, precision)
        apart = values - level
        excess = apart**2 + higher * gap * (gap - 2 * apart) - past_noise
        weight = precision**2
        between = np.maximum(_total(weight * excess) / _total(weight), 0.002)
        inverse = 1 / (between + past_noise)
        odds = logit(share) + gap * (apart - gap / 2) * inverse
        higher, precision = expit(odds), ordinary * inverse

    two = np.log(1 - share) + np.logaddexp(0, odds) - apart**2 * inverse / 2
    gain = two + values**2 / single / 2 + np.log(single * inverse) / 2
    apart = np.concatenate([apart, standard[:, -1:] - level[:, -1:]], -1)
    return _Fit(apart, 1 / (between + noise), gap, share, _total(ordinary * gain))


def _levels(values: Floats, weight: Floats) -> Floats:
    return ((weight * values) @ BLOCKS / (weight @ BLOCKS + 1e-9)) @ BLOCKS.T


def _total(values: Floats | Mask) -> Floats:
    return values.sum(-1, keepdims=True)
