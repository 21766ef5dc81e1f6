"""Fine-tune a challenger, and judge it against the champion on days that it has not seen."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import torch

from ghvae.model import weights
from ghvae.model.arrays import DIMENSIONS, WINDOW_DAYS, from_day_number
from ghvae.model.forecast import forecast, log_likelihood
from ghvae.model.ghvae import GHVAE
from ghvae.model.networks import one_thread
from ghvae.model.settings import ModelSettings
from ghvae.model.training import Curves, train
from ghvae.model.window import Window
from ghvae.training.examples import HomeDays, examples

MIN_WINDOWS = 20
HELDOUT_SHARE = 0.2
# Two models that are all but equal differ by more than their error, yet by nothing that matters.
LEAST_GAIN = 0.001  # in log-likelihood: a day's density is higher by a thousandth
DIVERGED = "Training diverged: the model is not finite. Lower model.learning_rate."

Gaussian = dict[str, tuple[float, float]]  # by dimension: mean and deviation


@dataclass(frozen=True)
class Example:
    """One held-out window, in the model's units, where an ordinary day is about 1 from 0."""

    topic: str
    day: date
    days_before: list[int]  # of each member: 28 is the oldest possible, 1 is yesterday
    weights: list[float]  # equation 5, one for each member; a single 1 without the mixture
    segment_means: dict[str, list[float]]  # by dimension: each member's Gaussian, equation 1
    segment_stds: dict[str, list[float]]
    peaks: list[tuple[float, Gaussian]]  # each kind of day's share and Gaussian, equation 6
    new: Gaussian  # the new segment's, equation 1


@dataclass(frozen=True)
class Challenge:
    model: GHVAE
    promoted: bool
    reason: str
    heldout_likelihood: float  # mean log density of a held-out day; NaN if training diverged
    champion_likelihood: float
    closed_form_likelihood: float
    gain_error: float  # the standard error of the gain over the champion
    heldout_from: date
    n_windows: int  # trained on
    curves: Curves
    heldout_p_values: list[float]  # each day's alone, under the challenger; ideally uniform
    example: Example | None  # None if training diverged
    is_closed_form: bool = False  # it took the place of the fine-tuned model, and won


class Gain(NamedTuple):
    """One model's mean log-likelihood of a held-out segment, less another's."""

    mean: float
    error: float  # its standard error

    @classmethod
    def of(cls, differences: torch.Tensor) -> "Gain":
        error = differences.std().item() / math.sqrt(len(differences))
        return cls(differences.mean().item(), error)

    @property
    def is_win(self) -> bool:
        return self.mean > max(self.error, LEAST_GAIN)

    def __str__(self) -> str:
        return f"{self.mean:+.4f} ± {self.error:.4f}"


def gate(
    challenger: torch.Tensor, champion: torch.Tensor, closed_form: torch.Tensor
) -> tuple[str, str]:
    """The winner and the reason, from each model's log-likelihoods of the held-out segments.

    The champion gives way only to a model that beats it by more than the error. That may be the
    closed form, where fine-tuning gave nothing as good.
    """
    gain, over_closed_form = Gain.of(challenger - champion), Gain.of(challenger - closed_form)
    figures = (
        f"on {len(challenger):,} held-out segments: log-likelihood {gain} a segment, "
        f"and {over_closed_form.mean:+.4f} against the closed form."
    )
    if gain.is_win and over_closed_form.mean >= 0:
        return "challenger", f"Better than the champion {figures}"
    if (fallback := Gain.of(closed_form - champion)).is_win:
        return "closed form", (
            f"The closed form beats the champion by {fallback} a segment, and takes its place. "
            f"The fine-tuned model lost the gate {figures}"
        )
    if gain.is_win:
        return "champion", f"Better than the champion but worse than the closed form {figures}"
    standing = "Worse" if gain.mean < -gain.error else "No better"
    return "champion", f"{standing} than the champion {figures}"


def challenge(
    home: HomeDays,
    through: date,
    champion: GHVAE,
    settings: ModelSettings,
    *,
    on_step: Callable[[float], None] | None = None,
) -> Challenge | None:
    """Train on the days up to `through`, less the latest fifth. None if they are too few.

    It starts from the pretrained model, so a challenger depends on no earlier training. The
    closed form picks the days, so they favour neither side.
    """
    closed_form = GHVAE(settings)
    found = examples(home, through, closed_form, [champion])
    if len(found.days) < MIN_WINDOWS:
        return None
    heldout_from = int(np.sort(found.days)[int(len(found.days) * (1 - HELDOUT_SHARE))])
    late = found.days >= heldout_from
    training, heldout = found.of(closed_form, ~late), found.of(closed_form, late)
    if len(training) < MIN_WINDOWS * (1 - HELDOUT_SHARE):
        return None

    model, curves = train(weights.pretrained(settings), training, settings, on_step)
    with torch.no_grad(), one_thread():
        ours, theirs, plain = (
            log_likelihood(each, found.of(each, late)) for each in (model, champion, closed_form)
        )
        finite = all(values.isfinite().all() for values in (ours, *model.parameters()))
        winner, reason = gate(ours, theirs, plain) if finite else ("champion", DIVERGED)
        if winner == "closed form":
            model, ours = closed_form, plain
        # The latest window is shown, or the latest with two peaks.
        shown = int(np.lexsort((found.days[late], heldout.context.peak_share.flatten() > 0))[-1])
        at = np.flatnonzero(late)[shown]
        about = found.topics[at], from_day_number(int(found.days[at]))
        return Challenge(
            model=model,
            promoted=winner != "champion",
            is_closed_form=winner == "closed form",
            reason=reason,
            heldout_likelihood=ours.mean().item() if finite else math.nan,
            champion_likelihood=theirs.mean().item(),
            closed_form_likelihood=plain.mean().item(),
            gain_error=Gain.of(ours - theirs).error,
            heldout_from=from_day_number(heldout_from),
            n_windows=len(training),
            curves=curves,
            heldout_p_values=_p_values(model, heldout) if finite else [],
            example=_example(model, heldout[shown : shown + 1], *about) if finite else None,
        )


def _p_values(model: GHVAE, windows: Window) -> list[float]:
    """Each day is measured from the likelier of its window's peaks."""
    ahead, mean = forecast(model, windows), windows.new.mean
    first, second = (ahead.day.surprise(x).square().sum(-1) for x in (mean, mean - ahead.peak))
    square = torch.where(first - second > -2 * ahead.peak_share.logit(), second, first)
    dimensions = windows.context.live.sum((1, 2)).clamp(min=1)
    return torch.special.gammaincc(dimensions / 2, square / 2).tolist()


def _example(model: GHVAE, window: Window, topic: str, day: date) -> Example:
    ahead = forecast(model, window)
    members = window.past.count[0, :, 0] > 0
    past = model.encode_segments(window.past, window.context)
    new = model.encode_segments(window.new, window.context)
    means = past.loc + window.past.kind * window.context.peak
    shares = ahead.day.log_weight[0, :, 0].exp()

    def pairs(mean: torch.Tensor, std: torch.Tensor) -> Gaussian:
        return {name: (mean[at].item(), std[at].item()) for at, name in enumerate(DIMENSIONS)}

    second = ahead.peak_share.item()
    peaks = [(1 - second, ahead.mean[0]), (second, ahead.mean[0] + ahead.peak[0, 0])]
    return Example(
        topic=topic,
        day=day,
        days_before=torch.arange(WINDOW_DAYS, 0, -1)[members].tolist(),
        weights=(shares[members] if model.settings.mixture else shares).tolist(),
        segment_means=dict(zip(DIMENSIONS, means[0, members].T.tolist(), strict=True)),
        segment_stds=dict(zip(DIMENSIONS, past.scale[0, members].T.tolist(), strict=True)),
        peaks=[(share, pairs(mean, ahead.std[0])) for share, mean in peaks if share > 0],
        new=pairs(new.loc[0, 0], new.scale[0, 0]),
    )
