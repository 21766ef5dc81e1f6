"""From raw segments to the model's units, in which every topic looks alike."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from ghvae.model.arrays import WINDOW_DAYS, Floats, Mask
from ghvae.model.context.covariance import pooled_covariance
from ghvae.model.context.habits import Habits, fit_habits
from ghvae.model.context.rhythm import WEEKDAYS
from ghvae.model.window import Context, Segments, Window

RECENT = slice(-WINDOW_DAYS - 1, None)  # the window's days, and the day itself
WEEKDAY = np.arange(WINDOW_DAYS + 1) % 7


@dataclass(frozen=True)
class History:
    """Some topics' days in raw units, over the lookback and the day to score, which comes last."""

    count: Floats  # [topics, 1, days]
    mean: Floats  # [topics, 2, days]
    covariance: Floats  # [topics, 3, recent days] of posts: polarity, the cross term, intensity
    ordinary: Mask  # [topics, 1, days] usable and outside every episode
    seen: Mask  # the same, plus the days on which episodes were detected
    former: Mask  # the ordinary days before the window, since the level last changed
    members: Mask  # [topics, 1, WINDOW_DAYS]


class Whitened(NamedTuple):
    window: Window
    centre: Floats  # [topics, 2] in raw units
    to_raw: Floats  # [topics, 2, 2] lower triangular, so the first dimension is polarity alone
    deviation: Floats  # [topics, 2, recent days] from the centre and the weekday's offset
    variance: Floats  # [topics, 2, recent days] of that deviation, on an ordinary day


def whiten(history: History) -> Whitened:
    count, covariance = history.count[..., RECENT], history.covariance
    members = history.members * count[..., :-1]
    pooled, square = pooled_covariance(covariance[..., :-1], members)
    to_white = np.linalg.inv(np.linalg.cholesky(square))

    habits = fit_habits(
        to_white @ history.mean[..., :-1],
        history.count[..., :-1],
        history.ordinary[..., :-1],
        history.seen[..., :-1],
    )
    to_white[:, 1] -= habits.shear[:, 0] * to_white[:, 0]
    # Each row turns a covariance's three entries into one new dimension's variance.
    across = to_white[..., [0, 0, 1]] * to_white[..., [0, 1, 1]] * [1, 2, 1]
    within = across @ square.reshape(-1, 4, 1)[:, [0, 1, 3]]

    calendar = habits.calendar[..., WEEKDAY]
    variance = habits.between + within / np.maximum(count, 1)
    flat = to_white @ history.mean[..., RECENT] - calendar
    centre, precision = _centre(flat[..., :-1], history.members / variance[..., :-1])
    scale = np.sqrt(precision / history.members.sum(-1, keepdims=True))
    deviation = (flat - centre) * scale

    former, former_precision = _former_level(history, to_white, habits, within)
    moves = (history.members * (flat[..., :-1] - centre) ** 2).max(-1, keepdims=True)
    live = across @ pooled[..., None] + moves > 0.1 * within

    def days(values: Floats) -> torch.Tensor:
        return torch.from_numpy(np.ascontiguousarray(values.transpose(0, 2, 1), dtype=float))

    counted = np.concatenate([members, count[..., -1:]], axis=-1)
    fields = [
        days(counted),
        days((counted > 0) * (deviation + calendar * scale)),
        days((counted > 0) * np.maximum(across @ covariance, 0) * scale**2),
        days(calendar * scale),
    ]
    context = Context(
        within=days(within * scale**2),
        between=days(habits.between * scale**2),
        between_error=days(habits.between_error * scale**2),
        persistence=days(habits.persistence),
        tail=days(habits.tail),
        calendar_error=days(habits.calendar_error * scale**2),
        former=days((former - centre) * scale),
        former_precision=days(former_precision / scale**2),
        live=days(live),
        log_scale=days(np.log(scale * to_white.diagonal(axis1=1, axis2=2)[..., None])),
    )
    past, new = Segments(*(x[:, :-1] for x in fields)), Segments(*(x[:, -1:] for x in fields))
    to_raw = np.linalg.inv(scale * to_white)
    raw_centre = (to_raw @ (centre * scale))[..., 0]
    return Whitened(Window(past, new, context), raw_centre, to_raw, deviation, variance * scale**2)


def _former_level(
    history: History, to_white: Floats, habits: Habits, within: Floats
) -> tuple[Floats, Floats]:
    days = slice(history.former.shape[-1])
    flat = to_white @ history.mean[..., days] - habits.calendar @ WEEKDAYS[days].T
    variance = habits.between + within / np.maximum(history.count[..., days], 1)
    return _centre(flat, history.former / variance + 1e-12)


def _centre(values: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """A Huber mean, and the total precision of the days behind it."""
    weight = precision
    for _ in range(3):
        centre = (weight * values).sum(-1, keepdims=True) / weight.sum(-1, keepdims=True)
        weight = precision / np.sqrt(np.maximum((values - centre) ** 2 * precision / 4, 1))
    return centre, precision.sum(-1, keepdims=True)
