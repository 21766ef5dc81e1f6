"""Section 2.2's Gaussian of the window, and where the new segment's mean is expected to fall."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from ghvae.model.closed_form import LEVEL_SCALE
from ghvae.model.ghvae import ABSENT, GHVAE, decode_day, post_variance
from ghvae.model.window import Window

HEAVIEST_TAIL = 0.5  # two degrees of freedom
# Under a heavier tail the same robust spread means a narrower core: by this much a unit of tail.
CORE_SHRINKAGE = 1.5
RECENT_DAYS = (1, 2, 4, 8, 16)
MEMORY_CLIP = 3.0  # deviations


class Predictive(NamedTuple):
    """A mixture of Student t's for the mean of the new segment's posts, with z' integrated out."""

    log_weight: Tensor  # [B, K, 1]
    location: Tensor  # [B, K, 2]
    scale: Tensor  # [B, K, 2]
    df: Tensor  # [B, 1, 2]

    def of(self, rows: Tensor) -> "Predictive":
        return Predictive(*(values[rows] for values in self))

    def log_prob(self, mean: Tensor, live: Tensor) -> Tensor:
        """The joint log density, [B], of a mean's live dimensions. Both are [B, 1, 2]."""
        df = self.df
        constant = torch.lgamma((df + 1) / 2) - torch.lgamma(df / 2) - torch.log(math.pi * df) / 2
        each = constant - self.scale.log() - (df + 1) / 2 * self._distance(mean)
        return torch.logsumexp(self.log_weight[..., 0] + (live * each).sum(-1), 1)

    def surprise(self, mean: Tensor) -> Tensor:
        """The unit Gaussian values, [B, 2], that lie as far into their tails as this mean does."""
        # Wallace's normal approximation to the t (1959), since torch's t has no cdf.
        size = (8 * self.df + 1) / (8 * self.df + 3) * torch.sqrt(self.df * self._distance(mean))
        score = torch.sign(mean - self.location) * size
        weight = self.log_weight.exp()
        # Sum the nearer tail, where small probabilities keep their precision.
        side = torch.where((weight * score).sum(1, keepdim=True) < 0, -1.0, 1.0)
        beyond = (weight * torch.erfc(side * score / math.sqrt(2))).sum(1) / 2
        return -side[:, 0] * torch.special.ndtri(beyond.clamp(1e-300, 1 - 1e-16))

    def moments(self) -> tuple[Tensor, Tensor]:
        """Location and scale, each [B, 2], of the one t that resembles the mixture."""
        mean, variance = _matched(self.log_weight.exp(), self.location, self.scale**2)
        return mean[:, 0], variance[:, 0].sqrt()

    def _distance(self, mean: Tensor) -> Tensor:
        return torch.log1p(((mean - self.location) / self.scale) ** 2 / self.df)


class Forecast(NamedTuple):
    """All but the last two are of a day of the first kind."""

    mean: Tensor  # [B, 2] of the new segment's z': the moments of the decoded mixture
    std: Tensor  # [B, 2]
    day: Predictive
    peak: Tensor  # [B, 1, 2] how far from that a day of the second kind lies
    peak_share: Tensor  # [B] its chance; 0 where there is one kind of day

    def log_prob(self, mean: Tensor, live: Tensor) -> Tensor:
        first, share = self.day.log_prob(mean, live), self.peak_share
        rows = share.nonzero()[:, 0]
        second = self.day.of(rows).log_prob((mean - self.peak)[rows], live[rows])
        both = torch.logaddexp(first[rows] + (-share[rows]).log1p(), second + share[rows].log())
        return first.index_put((rows,), both)


def forecast(model: GHVAE, window: Window, under_test: int = 0) -> Forecast:
    """Of the new segment this reads the count, the variance and the weekday, never the mean.

    The level is taken not to have changed within the last `under_test` days.
    """
    past, new = window.past, window.new
    context, outlook = model.encode_context(window.context)
    segments = model.encode_segments(past, context)
    noise = segments.scale**2
    too_young = torch.arange(past.count.shape[1], 0, -1)[:, None] <= under_test
    change_odds = outlook.change_odds + ABSENT * too_young
    mixture = model.encode_window(segments.loc, noise, past, context, change_odds)
    decoded = model.decode_window(mixture.components.loc, context)
    log_weight = mixture.log_weight[..., None]
    weight = log_weight.exp()

    trust = past.present[:, -1:] * decoded.between / (decoded.between + noise[:, -1:])
    each = decode_day(decoded, new.calendar, segments.loc[:, -1:], past.calendar[:, -1:], trust)
    memories = _memories(window, past.present / (context.between + noise), context.former)
    location = each.loc + (outlook.memory * memories).sum(1, keepdim=True)
    level_error = LEVEL_SCALE * mixture.components.scale[..., :2]
    variance = each.scale**2 + (level_error * (1 - decoded.persistence * trust)) ** 2
    variance = variance + context.calendar_error

    # Peaks that are drawn together keep their common mean and variance.
    share, separation = context.peak_share, outlook.separation
    location = location + share * (1 - separation) * context.peak
    variance = variance + share * (1 - share) * context.peak**2 * (1 - separation**2).clamp(min=0)
    variance = variance * outlook.stretch
    mean, matched = _matched(weight, location, variance)

    post = model.decode_segments(mean, new.count, context)
    dispersion = decoded.dispersion * outlook.dispersion * outlook.stretch
    total = variance + dispersion * post_variance(new, post.scale**2) / new.count

    # Two things fatten the tail: days that are wild by nature, and an uncertain spread. The
    # second rules on a surge, when sampling noise no longer hides how little is known of it.
    wild = context.tail * torch.exp(1.5 * (weight * decoded.tail).sum(1, keepdim=True))
    uncertain = (context.between_error * (weight / total).sum(1, keepdim=True)) ** 2 / 2
    day = Predictive(
        log_weight,
        location=location + (post.loc - mean),
        scale=torch.sqrt(total / (1 + CORE_SHRINKAGE * wild)),
        df=1 / (HEAVIEST_TAIL * torch.tanh((wild + uncertain) / HEAVIEST_TAIL)),
    )
    peak = separation * context.peak
    return Forecast(mean[:, 0], matched[:, 0].sqrt(), day, peak, share.flatten())


def log_likelihood(model: GHVAE, window: Window) -> Tensor:
    """The log density of each new segment's mean, in raw units: what models are compared on."""
    live = window.context.live
    density = forecast(model, window).log_prob(window.new.mean, live)
    return density + (live * window.context.log_scale).sum((1, 2))


def _memories(window: Window, precision: Tensor, former: Tensor) -> Tensor:
    """[B, MEMORIES, 2]: the mean of each span of recent days, the former level, and the weekday."""
    past = window.past
    age = torch.arange(past.count.shape[1], 0, -1)
    spans = (age <= torch.tensor(RECENT_DAYS)[:, None]).to(precision.dtype)
    deviation = (past.mean - past.calendar).clamp(-MEMORY_CLIP, MEMORY_CLIP)
    means = spans @ (precision * deviation) / (spans @ precision + 1)
    known = window.context.former_precision / (window.context.former_precision + 1)
    others = torch.cat([known * former, window.new.calendar], 1).clamp(-MEMORY_CLIP, MEMORY_CLIP)
    return torch.cat([means, others], 1)


def _matched(weight: Tensor, mean: Tensor, variance: Tensor) -> tuple[Tensor, Tensor]:
    centre = (weight * mean).sum(1, keepdim=True)
    return centre, (weight * (variance + (mean - centre) ** 2)).sum(1, keepdim=True)
