"""From raw segments to the model's units, in which every topic looks alike."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from ghvae.model.arrays import LOOKBACK_DAYS, WINDOW_DAYS, Floats, Mask
from ghvae.model.context.baseline import Baseline, fit_baseline
from ghvae.model.context.covariance import pooled_covariance
from ghvae.model.context.kinds import find_kinds
from ghvae.model.context.rhythm import WEEKDAYS
from ghvae.model.context.summary import summarise
from ghvae.model.window import Context, Segments, Window

RECENT = slice(-WINDOW_DAYS - 1, None)  # the window's days, and the day itself
WEEKDAY = np.arange(WINDOW_DAYS + 1) % 7


@dataclass(frozen=True)
class History:
    """Some topics' days in raw units, over the lookback and the day to score, which comes last."""

    count: Floats  # [topics, 1, days]
    mean: Floats  # [topics, 2, days]
    covariance: Floats  # [topics, 3, recent days] of posts: polarity, the cross term, intensity
    ordinary: Mask  # [topics, 1, days] with posts, and learned from
    former: Mask  # the ordinary days before the window, since the level last changed
    members: Mask  # [topics, 1, WINDOW_DAYS]
    unfamiliar: Floats  # [topics, 1, 1] variance that the day's calendar adds, in ordinary days'


class Whitened(NamedTuple):
    window: Window
    centre: Floats  # [topics, 2] in raw units
    to_raw: Floats  # [topics, 2, 2] lower triangular, so the first dimension is polarity alone
    deviation: Floats  # [topics, 2, recent days] from the centre, the weekday and the day's kind
    variance: Floats  # [topics, 2, recent days] of that deviation, on an ordinary day


class _Peaks(NamedTuple):
    second: Mask  # [topics, 1, days] the days of the second kind
    offset: Floats  # [topics, 2, 1] of that kind from the first, in raw units
    share: Floats  # [topics, 1, 1]
    evidence: Floats  # [topics, 1, 1]


def whiten(history: History, two_kinds: bool) -> Whitened:
    """With `two_kinds`, a topic that has two kinds of ordinary day gets a peak for each."""
    count, covariance = history.count[..., RECENT], history.covariance
    members = history.members * count[..., :-1]
    pooled, square = pooled_covariance(covariance[..., :-1], members)
    to_white = np.linalg.inv(np.linalg.cholesky(square))

    baseline, peaks = _baseline(history, to_white, two_kinds)
    mean = history.mean - peaks.second * peaks.offset
    to_white[:, 1] -= baseline.shear[:, 0] * to_white[:, 0]
    # Each row turns a covariance's three entries into one new dimension's variance.
    across = to_white[..., [0, 0, 1]] * to_white[..., [0, 1, 1]] * [1, 2, 1]
    within = across @ square.reshape(-1, 4, 1)[:, [0, 1, 3]]

    calendar = baseline.calendar[..., WEEKDAY]
    variance = baseline.between + within / np.maximum(count, 1)
    flat = to_white @ mean[..., RECENT] - calendar
    centre, precision = _centre(flat[..., :-1], history.members / variance[..., :-1])
    scale = np.sqrt(precision / history.members.sum(-1, keepdims=True))
    deviation = (flat - centre) * scale
    peak = to_white @ peaks.offset * scale

    former, former_precision = _former_level(history, to_white @ mean, baseline, within)
    moves = (history.members * (flat[..., :-1] - centre) ** 2).max(-1, keepdims=True)
    live = across @ pooled[..., None] + moves > 0.1 * within

    counted = np.concatenate([members, count[..., -1:]], axis=-1)
    observed = deviation + calendar * scale
    second = peaks.second[..., RECENT].copy()
    # The day's own kind follows from its mean, which the forecast must not know.
    observed[..., -1:] += second[..., -1:] * peak
    second[..., -1] = False
    fields = [
        _tensor(counted),
        _tensor((counted > 0) * observed),
        _tensor((counted > 0) * np.maximum(across @ covariance, 0) * scale**2),
        _tensor(calendar * scale),
        _tensor((counted > 0) & second),
    ]
    calendar_error = baseline.calendar_error + history.unfamiliar * variance[..., -1:]
    estimates = {
        "within": within * scale**2,
        "between": baseline.between * scale**2,
        "between_error": baseline.between_error * scale**2,
        "persistence": baseline.persistence,
        "tail": baseline.tail,
        "calendar_error": calendar_error * scale**2,
        "former": (former - centre) * scale,
        "former_precision": former_precision / scale**2,
        "live": live,
        "log_scale": np.log(scale * to_white.diagonal(axis1=1, axis2=2)[..., None]),
        "peak": peak,
        "peak_share": peaks.share,
    }
    context = Context(
        **{name: _tensor(values) for name, values in estimates.items()},
        summary=torch.from_numpy(_summary(history, baseline, peaks, estimates, scale)),
    )
    past, new = Segments(*(x[:, :-1] for x in fields)), Segments(*(x[:, -1:] for x in fields))
    to_raw = np.linalg.inv(scale * to_white)
    raw_centre = (to_raw @ (centre * scale))[..., 0]
    variance[..., -1:] *= 1 + history.unfamiliar
    return Whitened(Window(past, new, context), raw_centre, to_raw, deviation, variance * scale**2)


def _baseline(history: History, to_white: Floats, two_kinds: bool) -> tuple[Baseline, _Peaks]:
    """Fit one kind of day. Where there are two, fit again with both moved on to one peak."""
    count = history.count[..., :-1]
    ordinary = history.ordinary[..., :-1]
    mean = to_white @ history.mean
    baseline = fit_baseline(mean[..., :-1], count, ordinary)
    topics = len(mean)
    peaks = _Peaks(
        np.zeros_like(history.ordinary), np.zeros((topics, 2, 1)), *np.zeros((2, topics, 1, 1))
    )
    if not two_kinds:
        return baseline, peaks

    polarity, residual = mean[:, 0], baseline.residual[:, 0]
    # The day to score has the level and the weekday of the day a week before it.
    today = polarity[:, -1:] - (polarity[:, -8:-7] - residual[:, -7:-6])
    residual = np.concatenate([residual, today], -1)
    kinds = find_kinds(residual, history.count[:, 0], ordinary[:, 0])
    if not len(rows := kinds.rows):
        return baseline, peaks

    second, ordinary = kinds.second[:, None, :-1], ordinary[rows]
    weight = ordinary * baseline.precision[rows, :1]
    flat = history.mean[rows, :, :-1]
    offset = _mean(flat, weight * second) - _mean(flat, weight * ~second)
    moved = to_white[rows] @ (flat - second * offset)
    refitted = fit_baseline(moved, count[rows], ordinary)
    for whole, part in zip(baseline, refitted, strict=True):
        whole[rows] = part
    share = _mean(second, ordinary)
    found = kinds.second[:, None], offset, share, kinds.evidence[..., None]
    for values, own in zip(peaks, found, strict=True):
        values[rows] = own
    return baseline, peaks


def _summary(
    history: History, baseline: Baseline, peaks: _Peaks, estimates: dict[str, Floats], scale: Floats
) -> Floats:
    """The context encoder's inputs, each of a size near 1."""
    ordinary = history.ordinary[..., :-1]
    between, within = estimates["between"], estimates["within"]
    level = baseline.level * np.sqrt(baseline.precision)
    figures = [
        np.log(ordinary.sum(-1, keepdims=True) / LOOKBACK_DAYS) + 1,
        2 * history.members.mean(-1, keepdims=True) - 1,
        np.minimum(estimates["former_precision"] / WINDOW_DAYS, 3) - 1,
        np.log(within).clip(0, 9) / 2 - 2,
        np.log(between / within).clip(-10, 2) / 2 + 2,
        2 * np.minimum(between, 2) - 1,
        np.log(estimates["between_error"] / between) + 1,
        3 * estimates["persistence"] - 1,
        np.log(estimates["tail"]) + 2.5,
        2 * np.sqrt(np.minimum(baseline.calendar_error * scale**2, 2)),
        np.log1p(np.square(baseline.calendar * scale).mean(-1, keepdims=True)).clip(0, 3),
        2 * estimates["live"] - 1.0,
        np.minimum(np.abs(estimates["peak"]), 12) / 4,
        3 * peaks.share,
        np.log1p(peaks.evidence) / 2,
    ]
    lookback = summarise(baseline.standard, level, baseline.share, ordinary)
    return np.concatenate([*np.broadcast_arrays(*figures), lookback], -1).clip(-4, 4)


def _tensor(values: Floats | Mask) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(values.transpose(0, 2, 1), dtype=float))


def _former_level(
    history: History, mean: Floats, baseline: Baseline, within: Floats
) -> tuple[Floats, Floats]:
    days = slice(history.former.shape[-1])
    flat = mean[..., days] - baseline.calendar @ WEEKDAYS[days].T
    variance = baseline.between + within / np.maximum(history.count[..., days], 1)
    return _centre(flat, history.former / variance + 1e-12)


def _mean(values: Floats | Mask, weight: Floats | Mask) -> Floats:
    return (weight * values).sum(-1, keepdims=True) / weight.sum(-1, keepdims=True)


def _centre(values: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """A Huber mean, and the total precision of the days behind it."""
    centre = _mean(values, precision)
    for _ in range(2):
        weight = precision / np.sqrt(np.maximum((values - centre) ** 2 * precision / 4, 1))
        centre = _mean(values, weight)
    return centre, precision.sum(-1, keepdims=True)
