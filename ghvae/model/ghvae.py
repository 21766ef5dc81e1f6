"""The Gaussian-mixture hierarchical VAE: its two encoders and two decoders, equations 1 to 9.

Source: Journal of Software (软件学报) 2025, 36(5), page 2068. docs/model.md says what is ours.
"""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.distributions import Normal
from torch.nn.functional import softsign

from ghvae.model import closed_form
from ghvae.model.closed_form import LEVEL_SCALE, RHYTHM_SCALE, SPREAD_SCALE
from ghvae.model.networks import Residual
from ghvae.model.settings import ModelSettings
from ghvae.model.shapes import CORRECTIONS
from ghvae.model.window import SUMMARY, Context, Segments

LATENT = 6  # z: a level, a rhythm's strength and a log spread, for polarity and for intensity
CONTEXT = 8
FORMAT = 2  # of the weights
WIDE = 32  # hidden units of the context encoder; three times as many forecast no better
MEMORIES = 7  # the recent means that `forecast` can carry over to the new day
ABSENT = -1e4  # the logit of a padded segment's component


def gaussian(mean: Tensor, std: Tensor) -> Normal:
    # A diverging training is judged by its result, so NaN must not raise on the way.
    return Normal(mean, std, validate_args=False)


class Mixture(NamedTuple):
    """q(z | z'), equation 4, for the first kind of day. The second has each component moved."""

    log_weight: Tensor  # [B, K]
    components: Normal  # [B, K, LATENT]


class Decoded(NamedTuple):
    """What a value of z says about the window's days. Each is [B, K, 2]."""

    level: Tensor
    rhythm: Tensor
    between: Tensor
    persistence: Tensor
    tail: Tensor  # a correction to the context's, from -1 to 1
    dispersion: Tensor  # how much more a day's mean varies than independent posts would make it


class Outlook(NamedTuple):
    """What the context encoder says about the new day alone. Each is [B, 1, 2] unless noted."""

    dispersion: Tensor  # a factor on its sampling variance
    stretch: Tensor  # a factor on all of its variance
    change_odds: Tensor  # [B, 1, 1] added to the log odds of a change within the window
    memory: Tensor  # [B, MEMORIES, 2] the share of each recent mean that carries over
    separation: Tensor  # the share of the distance between the peaks that is real


class GHVAE(nn.Module):
    """Every network is a correction that starts at zero, so it detects before any training."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__()
        self.settings = settings
        self.two_kinds = settings.mixture
        seeded = torch.Generator().manual_seed(settings.seed)
        summary = closed_form.FEATURES + CONTEXT
        self.segment_encoder = Residual(5, 4, seeded)
        self.window_encoder = Residual(summary, 2 * LATENT, seeded)
        self.window_decoder = Residual(LATENT + CONTEXT, 10, seeded)
        self.segment_decoder = Residual(2, 4, seeded)
        self.mixture_weights = Residual(summary, 1, seeded) if settings.mixture else None
        self.context_encoder = Residual(2 * SUMMARY + 1, 11 + MEMORIES, seeded, WIDE)
        self.shape_prior = Residual(2 * SUMMARY, CORRECTIONS, seeded)

    def encode_context(self, context: Context) -> tuple[Context, Outlook]:
        """The part of equations 3 and 5 that reads the lookback. Both dimensions share it."""
        own = context.summary
        which = own.new_tensor([[-1], [1]]).expand(len(own), -1, -1)
        outputs = self.context_encoder(own, own.flip(1), which).transpose(1, 2)
        between, error, persistence, tail, former, share, *others = outputs[:, :11].split(1, 1)
        dispersion, stretch, change_odds, separation, level = others
        corrected = replace(
            context,
            between=context.between * torch.exp(2 * between),
            between_error=context.between_error * torch.exp(2 * error),
            persistence=(context.persistence + persistence / 2).clamp(0, 0.9),
            tail=context.tail * torch.exp(2 * tail),
            former=context.former * (1 + level),
            former_precision=context.former_precision * torch.exp(3 * former),
            peak_share=context.peak_share * torch.exp(share.mean(-1, True) / 2),
        )
        return corrected, Outlook(
            dispersion=torch.exp(1.5 * dispersion),
            stretch=torch.exp(stretch),
            change_odds=6 * change_odds.mean(-1, True),
            memory=outputs[:, 11:] / 2,
            separation=1 + separation,
        )

    def encode_shapes(self, context: Context) -> Tensor:
        """Corrections, [B, CORRECTIONS], to the shapes of change that a day is tested for."""
        return self.shape_prior(context.summary.flatten(1))

    def encode_segments(self, segments: Segments, context: Context) -> Normal:
        """Equations 1 and 2: each segment's z', from its own posts."""
        count = segments.count.clamp(min=1)
        error = torch.sqrt(post_variance(segments, context.within) / count)
        shift, stretch = self.segment_encoder(
            torch.rsqrt(count),
            softsign((segments.mean - segments.calendar) / 3),
            softsign(segments.variance / context.within - 1),
        ).chunk(2, -1)
        return gaussian(segments.mean + error * shift / 4, error * torch.exp(stretch / 4))

    def encode_window(
        self, latent: Tensor, noise: Tensor, past: Segments, context: Context, change_odds: Tensor
    ) -> Mixture:
        """Equations 3 to 5: z, from values of z' that are known to within the variance `noise`."""
        start = closed_form.estimate(latent, noise, past, context)
        mean, std, features = start.mean, start.std, start.features
        shared = _describe(context)
        if self.mixture_weights is None:
            mean, std = ((x * start.first).sum(1, keepdim=True) for x in (mean, std))
            features = (features * past.present).sum(1, True) / past.present.sum(1, True)
            logit = torch.zeros_like(mean[..., :1])
        else:
            logit = start.logit + 4 * self.mixture_weights(features, shared=shared)
            logit = logit + (1 - start.first) * change_odds
            logit = logit.masked_fill(past.count == 0, ABSENT)
        shift, stretch = self.window_encoder(features, shared=shared).chunk(2, -1)
        components = gaussian(mean + 2 * std * shift, std * torch.exp(stretch))
        return Mixture(torch.log_softmax(logit[..., 0], -1), components)

    def decode_window(self, z: Tensor, context: Context) -> Decoded:
        """Equation 6, as far as it is the same for every day; `decode_day` adds the rest."""
        level, rhythm, spread = z.chunk(3, -1)
        shift, stretch, persistence, tail, dispersion = self.window_decoder(
            z.clamp(-3, 3), shared=_describe(context)
        ).chunk(5, -1)
        return Decoded(
            level=LEVEL_SCALE * level + shift / 4,
            rhythm=1 + RHYTHM_SCALE * rhythm,
            between=context.between * torch.exp(2 * SPREAD_SCALE * spread + stretch),
            persistence=(context.persistence + persistence / 2).clamp(-0.5, 0.95),
            tail=tail,
            dispersion=torch.exp(dispersion / 2),
        )

    def decode_segments(self, latent: Tensor, count: Tensor, context: Context) -> Normal:
        """Equations 8 and 9: one post, given its segment's z'."""
        std = context.within.sqrt()
        shift, stretch = self.segment_decoder(softsign(latent / std)).chunk(2, -1)
        error = std * torch.rsqrt(count.clamp(min=1))
        return gaussian(latent + error * shift / 4, std * torch.exp(stretch / 2))


def decode_day(
    decoded: Decoded, calendar: Tensor, yesterday: Tensor, yesterday_calendar: Tensor, trust: Tensor
) -> Normal:
    """Equations 6 and 7: a day's z', given its weekday and the z' of the day before.

    `trust` is 1 where that z' is known, 0 where there is none, and between where it is estimated.
    """
    limit = 3 * torch.sqrt(decoded.between / trust.clamp(min=1e-6))
    surprise = yesterday - decoded.level - decoded.rhythm * yesterday_calendar
    carried = decoded.persistence * trust * surprise.clamp(-limit, limit)
    variance = decoded.between * (1 - decoded.persistence**2 * trust)
    return gaussian(decoded.level + decoded.rhythm * calendar + carried, variance.sqrt())


def post_variance(segments: Segments, usual: Tensor) -> Tensor:
    """The variance of a post, a third of it taken from the segment itself.

    That blend cancels the first-order skew of a mean, so a rare label on a small day is not
    mistaken for a far outlier.
    """
    own = (1 - 1 / segments.count.clamp(min=1)) / 3
    return (1 - own) * usual + segments.variance / 3


def _describe(context: Context) -> Tensor:
    return torch.cat(
        [
            context.between.clamp(max=2) - 0.5,
            context.between_error.clamp(max=1),
            2 * context.persistence,
            5 * context.tail,
        ],
        -1,
    )
