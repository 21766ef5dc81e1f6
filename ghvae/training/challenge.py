"""Train a challenger, and judge it against the champion on days that it has not seen."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl
import torch

from ghvae.drift.mood.judge import Judgement
from ghvae.drift.mood.walk import InForce, walk
from ghvae.model.arrays import DIMENSIONS, WINDOW_DAYS, Ints, from_day_number
from ghvae.model.forecast import forecast, log_likelihood
from ghvae.model.ghvae import GHVAE
from ghvae.model.networks import one_thread
from ghvae.model.settings import ModelSettings
from ghvae.model.training import Curves, train
from ghvae.model.window import Window
from ghvae.training.schedule import HISTORY_DAYS

MOST_SEGMENTS = 10_000  # beyond this, whole topics are left out: the model is small
MIN_WINDOWS = 20
HELDOUT_SHARE = 0.2
# Episodes are kept out of training at this rate whatever the home's, so the knob changes no model.
EPISODE_RATE = 0.002


@dataclass(frozen=True)
class Example:
    """The last held-out window, in the model's units, where an ordinary day is about 1 from 0."""

    days_before: list[int]  # of each member: 28 is the oldest possible, 1 is yesterday
    weights: list[float]  # equation 5, one for each member; a single 1 without the mixture
    segment_means: dict[str, list[float]]  # by dimension: each member's Gaussian, equation 1
    segment_stds: dict[str, list[float]]
    window: dict[str, tuple[float, float]]  # by dimension: mean and deviation, equation 6
    new: dict[str, tuple[float, float]]  # the same for the new segment, equation 1


@dataclass(frozen=True)
class Challenge:
    model: GHVAE
    promoted: bool
    reason: str
    heldout_likelihood: float  # mean log density of a held-out day; NaN if training diverged
    champion_likelihood: float
    heldout_from: date
    n_windows: int  # trained on
    curves: Curves
    heldout_p_values: list[float]  # each day's alone, under the challenger; ideally uniform
    example: Example | None  # None if training diverged


def challenge(
    segments: pl.DataFrame,
    through: date,
    champion: GHVAE,
    settings: ModelSettings,
    *,
    on_step: Callable[[float], None] | None = None,
) -> Challenge | None:
    """Train on the days up to `through`, less the latest fifth. None if they are too few."""
    found = _windows(segments, through)
    if found is None:
        return None
    windows, days = found
    heldout_from = int(np.sort(days)[int(len(days) * (1 - HELDOUT_SHARE))])
    late = torch.from_numpy(days >= heldout_from)
    training, heldout = windows[~late], windows[late]
    if len(training) < MIN_WINDOWS * (1 - HELDOUT_SHARE):
        return None

    model, curves = train(training, settings, on_step)
    with torch.no_grad(), one_thread():
        ours, theirs = (log_likelihood(m, heldout).mean().item() for m in (model, champion))
        finite = math.isfinite(ours) and all(p.isfinite().all() for p in model.parameters())
        promoted = finite and not ours < theirs
        return Challenge(
            model=model,
            promoted=promoted,
            reason=_reason(finite, promoted, ours, theirs, len(heldout)),
            heldout_likelihood=ours if finite else math.nan,
            champion_likelihood=theirs,
            heldout_from=from_day_number(heldout_from),
            n_windows=len(training),
            curves=curves,
            heldout_p_values=_p_values(model, heldout) if finite else [],
            example=_example(model, heldout[-1:]) if finite else None,
        )


def _reason(finite: bool, promoted: bool, ours: float, theirs: float, days: int) -> str:
    if not finite:
        return "Training diverged: the model is not finite. Lower model.learning_rate."
    return (
        f"{'No worse' if promoted else 'Worse'} than the champion on {days:,} held-out segments: "
        f"log-likelihood {ours:.4f} against {theirs:.4f}."
    )


def _windows(segments: pl.DataFrame, through: date) -> tuple[Window, Ints] | None:
    """The windows that scoring would meet, and each one's day.

    The untrained model picks them, so they favour neither side. An episode gives only its first
    alarm: the model should learn that wild days happen, and not that lasting changes are ordinary.
    """
    recent = pl.col("day").is_between(through - timedelta(HISTORY_DAYS - 1), through)
    segments = _sample(segments.filter("usable", recent))
    if segments.is_empty():
        return None
    calendar = (
        segments.group_by("topic")
        .agg(first=pl.col("day").min(), last=pl.col("day").max())
        .select("topic", day=pl.date_ranges("first", "last"))
        .explode("day")
    )
    windows: list[Window] = []
    days: list[int] = []

    def keep(judged: Judgement, day: int) -> None:
        windows.append(judged.whitened.window[torch.from_numpy(judged.fresh)])
        days.extend([day] * len(windows[-1]))

    untrained = [InForce(date.min, 0, GHVAE(ModelSettings(mixture=False)))]
    walk(
        segments, calendar, pl.DataFrame(), untrained,
        false_alarm_rate=EPISODE_RATE, min_posts=1, on_judged=keep,
    )  # fmt: skip
    return (Window.concat(windows), np.array(days)) if len(days) >= MIN_WINDOWS else None


def _sample(segments: pl.DataFrame) -> pl.DataFrame:
    """As many topics as fit, in an order that does not depend on what their names mean."""
    sizes = segments["topic"].value_counts().filter(pl.col("count") > 7).rows()
    sizes.sort(key=lambda size: (zlib.crc32(size[0].encode()), size[0]))
    fitting = np.searchsorted(np.cumsum([count for _, count in sizes]), MOST_SEGMENTS, "right")
    return segments.filter(pl.col("topic").is_in([topic for topic, _ in sizes[:fitting]]))


def _p_values(model: GHVAE, windows: Window) -> list[float]:
    square = forecast(model, windows).day.surprise(windows.new.mean).square().sum(-1)
    dimensions = windows.context.live.sum((1, 2)).clamp(min=1)
    return torch.special.gammaincc(dimensions / 2, square / 2).tolist()


def _example(model: GHVAE, window: Window) -> Example:
    ahead = forecast(model, window)
    members = window.past.count[0, :, 0] > 0
    past = model.encode_segments(window.past, window.context)
    new = model.encode_segments(window.new, window.context)
    weights = ahead.day.log_weight[0, :, 0].exp()

    def pairs(mean: torch.Tensor, std: torch.Tensor) -> dict[str, tuple[float, float]]:
        return {name: (mean[at].item(), std[at].item()) for at, name in enumerate(DIMENSIONS)}

    return Example(
        days_before=torch.arange(WINDOW_DAYS, 0, -1)[members].tolist(),
        weights=(weights[members] if model.settings.mixture else weights).tolist(),
        segment_means=dict(zip(DIMENSIONS, past.loc[0, members].T.tolist(), strict=True)),
        segment_stds=dict(zip(DIMENSIONS, past.scale[0, members].T.tolist(), strict=True)),
        window=pairs(ahead.mean[0], ahead.std[0]),
        new=pairs(new.loc[0, 0], new.scale[0, 0]),
    )
