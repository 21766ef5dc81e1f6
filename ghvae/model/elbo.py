"""The evidence lower bound, equation 13."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.distributions import Normal
from torch.nn.functional import pad

from ghvae.model.ghvae import GHVAE, Decoded, decode_day, gaussian
from ghvae.model.window import Context, Segments, Window


class Elbo(NamedTuple):
    """The five terms, each a value for every window."""

    log_p_z: Tensor  # log p(z)
    log_p_segments: Tensor  # log p(z' | z)
    log_p_posts: Tensor  # log p(S | z')
    log_q_z: Tensor  # log q(z | z')
    log_q_segments: Tensor  # log q(z' | S)

    @property
    def total(self) -> Tensor:
        decode = self.log_p_z + self.log_p_segments + self.log_p_posts
        return decode - self.log_q_z - self.log_q_segments


def elbo(model: GHVAE, window: Window, generator: torch.Generator) -> Elbo:
    """An unbiased estimate: one draw of z', and one of z for each component, weighted by π."""
    past = window.past
    context, outlook = model.encode_context(window.context)
    present = past.present

    q_segments = segment_posterior(model, past, context)
    latent = _draw(q_segments, generator)
    mixture = model.encode_window(
        latent, torch.zeros_like(latent), past, context, outlook.change_odds
    )
    z = _draw(mixture.components, generator)
    weight = mixture.log_weight.exp()

    under_each = mixture.components.log_prob(z.transpose(0, 1)[:, :, None]).sum(-1)
    log_q_z = torch.logsumexp(under_each + mixture.log_weight, -1).T
    log_p_z = -0.5 * (z**2 + math.log(2 * math.pi)).sum(-1)
    log_p_segments = segments_log_prob(model.decode_window(z, context), latent, past)
    posts = model.decode_segments(latent, past.count, context)
    return Elbo(
        log_p_z=(weight * log_p_z).sum(-1),
        log_p_segments=(weight * log_p_segments).sum(-1) + _kinds_log_prob(past, context),
        log_p_posts=posts_log_prob(posts, past).sum((1, 2)),
        log_q_z=(weight * log_q_z).sum(-1),
        log_q_segments=(present * q_segments.log_prob(latent)).sum((1, 2)),
    )


def segment_posterior(model: GHVAE, past: Segments, context: Context) -> Normal:
    """q(z' | S): each segment's Gaussian (2), times the one that the whole window suggests.

    Without the second factor the bound is loose for small segments, and training would mistake
    their sampling noise for day-to-day spread.
    """
    own = model.encode_segments(past, context)
    trust = context.between / (context.between + own.scale**2)
    return gaussian(torch.lerp(past.calendar, own.loc, trust), own.scale * trust.sqrt())


def segments_log_prob(decoded: Decoded, latent: Tensor, past: Segments) -> Tensor:
    """Equation 7, summed over the members, for each of the K values of z: [B, K]."""

    def day_before(values: Tensor) -> Tensor:
        return pad(values[:, None, :-1], (0, 0, 1, 0))

    days = decode_day(
        Decoded(*(value[:, :, None] for value in decoded)),
        past.calendar[:, None],
        day_before(latent),
        day_before(past.calendar),
        day_before(past.present),
    )
    return (past.present[:, None] * days.log_prob(latent[:, None])).sum((2, 3))


def _kinds_log_prob(past: Segments, context: Context) -> Tensor:
    """Equation 7's choice between the peaks. q gives each member one kind, with certainty."""
    chosen = torch.lerp(1 - context.peak_share, context.peak_share, past.kind)
    return (past.present * chosen.log()).sum((1, 2))


def posts_log_prob(post: Normal, segments: Segments) -> Tensor:
    """Equation 9, summed over each segment's posts, from their count, mean and variance alone."""
    return segments.count * (post.log_prob(segments.mean) - segments.variance / post.scale**2 / 2)


def _draw(normal: Normal, generator: torch.Generator) -> Tensor:
    # `rsample` would use the global generator, which other threads may share.
    noise = torch.randn(normal.loc.shape, generator=generator, dtype=normal.loc.dtype)
    return normal.loc + normal.scale * noise
