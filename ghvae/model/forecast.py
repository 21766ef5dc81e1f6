"""Section 2.2's Gaussian of the window, and the likelihood of the new segment's mean under it."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.distributions import StudentT

from ghvae.model.closed_form import LEVEL_SCALE
from ghvae.model.ghvae import GHVAE, Mixture, decode_day, post_variance
from ghvae.model.window import Window

HEAVIEST_TAIL = 0.5  # two degrees of freedom
# Under a heavier tail the same robust spread means a narrower core: by this much a unit of tail.
CORE_SHRINKAGE = 1.5


@dataclass(frozen=True)
class Forecast:
    mixture: Mixture
    mean: Tensor  # [B, 2] of the new segment's z': the moments of the decoded mixture
    std: Tensor  # [B, 2]
    day: StudentT  # [B, 2] the mean of the new segment's posts, with z' integrated out


def forecast(model: GHVAE, window: Window) -> Forecast:
    """Of the new segment this reads the count, the variance and the weekday, never the mean."""
    past, new, context = window.past, window.new, window.context
    segments = model.encode_segments(past, context)
    noise = segments.scale**2
    mixture = model.encode_window(segments.loc, noise, past, context)
    decoded = model.decode_window(mixture.components.loc, context)

    trust = past.present[:, -1:] * decoded.between / (decoded.between + noise[:, -1:])
    each = decode_day(decoded, new.calendar, segments.loc[:, -1:], past.calendar[:, -1:], trust)
    level_error = (
        LEVEL_SCALE * mixture.components.scale[..., :2] * (1 - decoded.persistence * trust)
    )

    weight = mixture.log_weight.exp()[..., None]

    def average(values: Tensor) -> Tensor:
        return (weight * values).sum(1, keepdim=True)

    mean = average(each.loc)
    variance = average(each.scale**2 + level_error**2 + (each.loc - mean) ** 2)
    variance = variance + context.calendar_error

    post = model.decode_segments(mean, new.count, context)
    sampling = post_variance(new, post.scale**2) / new.count.clamp(min=1)
    total = variance + average(decoded.dispersion) * sampling

    # Two things fatten the tail: days that are wild by nature, and doubt about the spread. The
    # second rules on a surge, when sampling noise no longer hides how little is known of it.
    wild = context.tail * torch.exp(1.5 * average(decoded.tail))
    doubt = (context.between_error / total) ** 2 / 2
    tail = HEAVIEST_TAIL * torch.tanh((wild + doubt) / HEAVIEST_TAIL)
    scale = torch.sqrt(total / (1 + CORE_SHRINKAGE * wild))
    day = StudentT(1 / tail[:, 0], post.loc[:, 0], scale[:, 0], validate_args=False)
    return Forecast(mixture, mean[:, 0], variance[:, 0].sqrt(), day)


def log_likelihood(model: GHVAE, window: Window) -> Tensor:
    """The log density of each new segment's mean, in raw units: what models are compared on."""
    density = forecast(model, window).day.log_prob(window.new.mean[:, 0])
    return (window.context.live[:, 0] * (density + window.context.log_scale[:, 0])).sum(-1)
