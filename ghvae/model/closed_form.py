"""The random-effects estimate of z, which the window encoder (3) and its weights (5) correct.

Within a kind of day, component k stands for "the level has been what it is since segment k".
The first member's component therefore says that nothing has changed within the window.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ghvae.model.window import Context, Segments

# z is a unit Gaussian a priori. These turn its three pairs into what they stand for.
LEVEL_SCALE = 3.0  # the window's level, in ordinary days' deviations
RHYTHM_SCALE = 0.1  # the strength of the weekly rhythm, relative to the topic's usual one
SPREAD_SCALE = 0.06  # the log of the day-to-day deviation, relative to the topic's usual one

OUTLIER = 2.0  # deviations beyond which a segment's weight falls off (Huber)
CHANGE_ODDS = 0.001  # that the level changes on a given day
CHANGE_VARIANCE = 4.0  # of such a change
STEADY_LOG_ODDS = 1.0  # that the window's level is that of the weeks before it
WANDER_VARIANCE = 0.25  # of the difference, where it is not
TINY = 1e-4  # a precision that stands in for none, and survives single-precision sums


class Estimate(NamedTuple):
    mean: Tensor  # [B, N, 6] of z, under each component
    std: Tensor  # [B, N, 6]
    logit: Tensor  # [B, N, 1] of each component's weight
    first: Tensor  # [B, N, 1] 1 at the first member
    features: Tensor  # [B, N, FEATURES] summaries of the segments from k on


FEATURES = 11


def estimate(latent: Tensor, noise: Tensor, past: Segments, context: Context) -> Estimate:
    """`latent` is each segment's z', known to within the variance `noise`."""
    present = past.present
    variance = context.between + noise
    residual = latent - past.calendar
    square = residual**2 / variance
    weight = present / variance * torch.rsqrt((square / OUTLIER**2).clamp(min=1))
    share = present * context.between / variance
    excess = present * (square.clamp(max=9) - 1)

    members, precision, total, recent_excess = _from_each_on(
        present, weight, weight * residual, excess
    )
    # Days that resemble their neighbours count for less than one each.
    correlation = context.persistence * share.sum(1, keepdim=True) / members[:, :1]
    redundancy = 1 + 2 * correlation / (1 - correlation) * (1 - 1 / members.clamp(min=1))
    level_variance = 1 / (precision / redundancy + LEVEL_SCALE**-2)
    level = total / redundancy * level_variance

    first = present * (members == members[:, :1])
    shrinkage, shift, sharpening = _towards_former(
        level[:, :1], level_variance[:, :1], redundancy[:, :1], context
    )
    level, level_variance = level + first * shift, level_variance + first * sharpening

    rhythm, rhythm_std = _posterior(
        RHYTHM_SCALE * weight * past.calendar * residual,
        RHYTHM_SCALE**2 * weight * past.calendar**2,
    )
    spread, spread_std = _posterior(SPREAD_SCALE * share * excess, 2 * (SPREAD_SCALE * share) ** 2)

    earlier = precision[:, :1] - precision + TINY
    step = total / (precision + TINY) - (total[:, :1] - total) / earlier
    uncertainty = redundancy[:, :1] / earlier + redundancy / (precision + TINY)
    evidence = _change_evidence(step, uncertainty, CHANGE_VARIANCE)

    days = members.clamp(min=1)
    features = [
        torch.rsqrt(days),
        (evidence / 4).clamp(-2, 2),
        first,
        level.clamp(-3, 3),
        (step * torch.rsqrt(uncertainty)).clamp(-4, 4) / 2,
        first * (3 * shrinkage).clamp(-2, 2),
        recent_excess / (days + 4),
    ]
    return Estimate(
        torch.cat(torch.broadcast_tensors(level / LEVEL_SCALE, rhythm, spread), -1),
        torch.cat(
            torch.broadcast_tensors(level_variance.sqrt() / LEVEL_SCALE, rhythm_std, spread_std), -1
        ),
        (1 - first) * (math.log(CHANGE_ODDS) + evidence),
        first,
        torch.cat(features, -1),
    )


def _towards_former(
    level: Tensor, variance: Tensor, redundancy: Tensor, context: Context
) -> tuple[Tensor, Tensor, Tensor]:
    """Where the whole window agrees with the weeks before it, they sharpen its level.

    Returns the shrinkage towards them if the level is certainly the same, then the change of
    level and of variance.
    """
    gap = context.former - level
    gap_variance = variance + redundancy / context.former_precision
    same = torch.sigmoid(STEADY_LOG_ODDS - _change_evidence(gap, gap_variance, WANDER_VARIANCE))
    gain = variance / gap_variance
    return gain * gap, same * gain * gap, same * gain * ((1 - same) * gain * gap**2 - variance)


def _change_evidence(step: Tensor, uncertainty: Tensor, variance: float) -> Tensor:
    """The log Bayes factor for a true step of this prior variance, against none."""
    each = step**2 / uncertainty / (1 + uncertainty / variance) - (variance / uncertainty).log1p()
    return each.sum(-1, keepdim=True) / 2


def _from_each_on(*terms: Tensor) -> tuple[Tensor, ...]:
    """Each term's sum over the segments from k to the last."""
    sums = torch.cat(terms, -1).flip(1).cumsum(1).flip(1)
    return tuple(sums.split([term.shape[-1] for term in terms], -1))


def _posterior(score: Tensor, information: Tensor) -> tuple[Tensor, Tensor]:
    """Mean and deviation after one Newton step from a unit Gaussian prior."""
    precision = 1 + information.sum(1, keepdim=True)
    return score.sum(1, keepdim=True) / precision, torch.rsqrt(precision)
