"""Section 2.2: how far a new segment lies from what its window leads the model to expect."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import stdtrit

from ghvae.model.arrays import Floats, rounded
from ghvae.model.context.whitening import Whitened
from ghvae.model.forecast import forecast
from ghvae.model.ghvae import GHVAE

BAND = 0.99  # the share of ordinary days whose mean lies within the expected band
HALF_SCORE = 12.0  # the squared distance that scores 0.5, about where a day alone is drift


class Measure(NamedTuple):
    """A row for each topic. All but `surprise` are in raw units."""

    surprise: Floats  # [topics, 2] independent unit Gaussians on ordinary days
    expected: Floats  # [topics, 3] sentiment: the mean, and the band's two edges
    drift_score: Floats  # [topics]
    latents: Floats  # [topics, 2, 4] mean and deviation of the segment's Gaussian, and the window's


@torch.no_grad()
def measure(model: GHVAE, whitened: Whitened) -> Measure:
    window, centre, to_raw = whitened.window, whitened.centre, whitened.to_raw
    ahead = forecast(model, window)
    segment = model.encode_segments(window.new, window.context)
    location, scale = (x.numpy() for x in ahead.day.moments())
    segment_mean, segment_std = segment.loc[:, 0].numpy(), segment.scale[:, 0].numpy()
    window_mean, window_std = ahead.mean.numpy(), ahead.std.numpy()

    def raw_mean(mean: Floats) -> Floats:
        return centre + (to_raw @ mean[..., None])[..., 0]

    def raw_std(std: Floats) -> Floats:
        return np.linalg.norm(to_raw * std[:, None], axis=-1)

    expected = raw_mean(location)[:, :1]
    reach = stdtrit(ahead.day.df[..., 0].numpy(), (1 + BAND) / 2) * raw_std(scale)[:, :1]
    # An overlap of the two Gaussians would measure volume, since the segment's narrows with it.
    distance = ((segment_mean - window_mean) ** 2 / (segment_std**2 + window_std**2)).sum(-1)
    latents = (
        raw_mean(segment_mean),
        raw_std(segment_std),
        raw_mean(window_mean),
        raw_std(window_std),
    )
    return Measure(
        surprise=rounded(ahead.day.surprise(window.new.mean).numpy()),
        expected=rounded((expected + reach * [0, -1, 1]).clip(-1, 1)),
        drift_score=rounded(1 - 0.5 ** (distance / HALF_SCORE)),
        latents=rounded(np.stack(latents, -1)),
    )
