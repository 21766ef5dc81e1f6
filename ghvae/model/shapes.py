"""Test the latest surprises for each shape that a change can have, from each possible first day.

A spike shows on one day. A small step or a slow ramp shows only in a run of days, each of them
unremarkable. Every shape gives a p-value, and their weighted harmonic mean, which behaves like
a Bayes factor, is the day's evidence.

A network corrects the shapes and their weights for each topic. Shapes keep unit length and weights
sum to 1 whatever it says, so it can move the test's power but not its level.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ghvae.model.window import Stacked

SPAN = 18  # days, the latest included
CLIP = 3.0  # one wild day in the past is no evidence about today

# The rest is where pretraining starts from.
# The model follows a change a little each day, so later days surprise it less than the first.
AFTER_FIRST_DAY, FADE = 0.8, 0.96
AXES, POLARISED = 0.35, 0.7  # how far `_log_favour` departs from equal weights
STEPS = {1: 0.52, 2: 0.14, 3: 0.2, 4: 0.02, 6: 0.02, 9: 0.02}  # days so far: prior weight
RAMPS = {7: 0.02, 11: 0.02, 15: 0.02, 18: 0.02}

_LOG_PRIOR = torch.tensor([*STEPS.values(), *RAMPS.values()], dtype=torch.float64).log()
_AGE = torch.arange(SPAN)[:, None] - SPAN + torch.tensor([*STEPS, *RAMPS])  # [days, shapes]
_PLACE = _AGE.clamp(min=0) + SPAN * (torch.arange(len(_LOG_PRIOR)) >= len(STEPS))
_ANGLES = torch.arange(32, dtype=torch.float64) * math.pi / 16
# The network's outputs: each shape's weight, the direction's, the two decays, and small days'.
_OUTPUTS = (len(_LOG_PRIOR), 4, 2, 2, 1)
CORRECTIONS = sum(_OUTPUTS)


@dataclass(frozen=True)
class Surprises(Stacked):
    """The last SPAN days, oldest first, for B topics."""

    # [B, 4, SPAN] polarity and intensity, then polarity as it would count in a fall and in a rise.
    # The last two differ from the first where a day lies between two peaks.
    scores: Tensor
    known: Tensor  # [B, 1, SPAN] 1 for a day that was scored and that no episode has explained
    pool: Tensor  # [B, 1, SPAN] 1 for the days that are too small to be tested apart
    precision: Tensor  # [B, 2, SPAN] of each day's mean, relative to the latest day's
    variance: Tensor  # [B, 2, shapes] of each shape's score on the topic's ordinary days
    dimensions: Tensor  # [B, 1] 1 where posts vary in one dimension only, else 2


class Evidence(NamedTuple):
    strength: Tensor  # [B] minus the log of the harmonic mean
    way: Tensor  # [B, 2] the likeliest shape's score in each dimension
    # [B] a fall of z deviations on this day alone has about the strength z²/2 plus this
    spike_log_weight: Tensor


def shapes(first_day: Tensor, fade: Tensor) -> Tensor:
    """Each shape's surprises, [..., SPAN, shapes], from the two decays, each [..., 1]."""
    later = first_day * fade ** torch.arange(SPAN - 1)
    step = torch.cat([torch.ones_like(first_day), later], -1)
    return torch.cat([step, step.cumsum(-1)], -1)[..., _PLACE] * (_AGE >= 0)


def weigh(surprises: Surprises, corrections: Tensor) -> Evidence:
    weights, direction, first_day, fade, by_size = corrections.split(_OUTPUTS, -1)
    first_day = AFTER_FIRST_DAY * torch.exp(2 * first_day[..., None])
    fade = torch.sigmoid(math.log(FADE / (1 - FADE)) + 3 * fade[..., None])
    # One change of mood stands out further on a large day than on a small one.
    size = surprises.known * surprises.precision ** by_size[..., None]
    course = shapes(first_day, fade)
    expected = size[..., None] * (course + surprises.pool[..., None] * (course == 0))
    expected = expected * torch.rsqrt(expected.square().sum(2) * surprises.variance)[:, :, None]

    scores = surprises.scores
    clipped = torch.cat([scores[..., :-1].clamp(-CLIP, CLIP), scores[..., -1:]], -1)
    alone, fall, rise = (clipped[:, [0, 2, 3]] @ expected[:, 0]).unbind(1)
    run = torch.where(-fall > rise, fall, rise)
    polarity = torch.cat([alone[:, :1], run[:, 1:]], -1)
    intensity = (clipped[:, 1:2] @ expected[:, 1])[:, 0]

    square = polarity**2 + intensity**2 + 1e-12
    length = square.sqrt()
    log_p = -square / 2 - _log_favour(polarity / length, intensity / length, direction)
    if (single := surprises.dimensions < 2).any():
        lean = 2 * direction[:, :1]
        favour = lean * polarity.sign() - lean.cosh().log()
        log_p = torch.where(single, math.log(2) + torch.special.log_ndtr(-length) - favour, log_p)
    log_prior = torch.log_softmax(_LOG_PRIOR.to(weights) + 4 * weights, -1)
    terms = log_prior - log_p
    best = torch.arange(len(terms)), terms.argmax(-1)
    down = _log_favour(-torch.ones_like(by_size), torch.zeros_like(by_size), direction)
    return Evidence(
        terms.logsumexp(-1),
        torch.stack([polarity[best], intensity[best]], -1),
        log_prior[:, 0] + down[:, 0],
    )


def _log_favour(cosine: Tensor, sine: Tensor, corrections: Tensor) -> Tensor:
    """The log of a direction's prior weight, given its angle to polarity's axis.

    Changes tend to move one dimension, and polarising matters more than calming down. On
    ordinary days every angle is equally likely and these weights average 1, so p-values hold.
    """

    def unscaled(cosine: Tensor, sine: Tensor) -> Tensor:
        on_axis = 1 - 8 * (sine * cosine) ** 2
        start = torch.log((1 + AXES * on_axis) * (1 + POLARISED * sine**3))
        waves = torch.stack([cosine, sine, cosine**2 - sine**2, on_axis], -1)
        return start + 2 * (waves * corrections[:, None]).sum(-1)

    around = unscaled(_ANGLES.cos().to(sine), _ANGLES.sin().to(sine))
    return unscaled(cosine, sine) - around.exp().mean(-1, keepdim=True).log()
