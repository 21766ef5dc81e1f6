"""Section 2.2: how far a new segment lies from what its window leads the model to expect.

This is all that scoring asks of a model: `measure` for a forecast, and `shapes.weigh` for a test.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import stdtrit

from ghvae.model.arrays import Floats, rounded
from ghvae.model.context.summary import UNDER_TEST
from ghvae.model.context.whitening import Whitened
from ghvae.model.forecast import Forecast, forecast
from ghvae.model.ghvae import GHVAE

BAND = 0.99  # the share of ordinary days whose mean lies within the expected band
HALF_SCORE = 12.0  # the squared distance that scores 0.5, about where a day alone is drift
RUN_CHANGE = 2.5  # deviations; the size of change that a run of days is best at showing
# Intensity bends with polarity, by this factor on the square of its swing, both in deviations of a
# post. Gaussian posts around zero have 1 / sqrt(2 pi - 4); half makes that bend two deviations.
BEND = 0.33


class Measure(NamedTuple):
    """A row for each day. All but `surprise` are in raw units."""

    surprise: Floats  # [days, 4] as in `Surprises.scores`; unit Gaussians on ordinary days
    expected: Floats  # [days, 3] sentiment: the mean, and the band's two edges
    peaks: Floats  # [days, 2, 4] each kind of day's mean, edges and share; NaN for one kind
    drift_score: Floats  # [days]
    latents: Floats  # [days, 2, 4] mean and deviation of the segment's Gaussian, and the window's
    scale: Floats  # [days] of the Student t of the mean sentiment, within a kind of day
    df: Floats  # [days] of the same


@torch.no_grad()
def measure(model: GHVAE, whitened: Whitened, offset: Floats) -> Measure:
    """`offset` is what the calendar adds to each day, in raw units."""
    window, to_raw = whitened.window, whitened.to_raw
    # A forecast that hedged for the change under test would weaken the evidence of that change.
    ahead = forecast(model, window, UNDER_TEST)
    segment = model.encode_segments(window.new, window.context)
    location, scale = (x.numpy() for x in ahead.day.moments())
    surprise, second = _surprises(ahead, window.new.mean)
    surprise[:, 1] *= _credit_for_intensity(whitened, scale)
    peak, share = ahead.peak[:, 0].numpy(), ahead.peak_share.numpy()
    segment_mean, segment_std = segment.loc[:, 0].numpy(), segment.scale[:, 0].numpy()
    window_mean, window_std = ahead.mean.numpy() + second[:, None] * peak, ahead.std.numpy()

    def raw_mean(mean: Floats) -> Floats:
        return whitened.centre + offset + (to_raw @ mean[..., None])[..., 0]

    def raw_std(std: Floats) -> Floats:
        return np.linalg.norm(to_raw * std[:, None], axis=-1)

    scale, df = raw_std(scale)[:, 0], ahead.day.df[:, 0, 0].numpy()
    means = np.stack([raw_mean(location)[:, 0], raw_mean(location + peak)[:, 0]], -1)
    expected, peaks = _bands(means, np.stack([1 - share, share], -1), scale, df)
    # An overlap of the two Gaussians would measure volume, since the segment's narrows with it.
    distance = ((segment_mean - window_mean) ** 2 / (segment_std**2 + window_std**2)).sum(-1)
    latents = (
        raw_mean(segment_mean),
        raw_std(segment_std),
        raw_mean(window_mean),
        raw_std(window_std),
    )
    return Measure(
        surprise=rounded(surprise),
        expected=rounded(expected),
        peaks=rounded(peaks),
        drift_score=rounded(1 - 0.5 ** (distance / HALF_SCORE)),
        latents=rounded(np.stack(latents, -1)),
        scale=scale,
        df=df,
    )


def change_for(surprise: Floats, measured: Measure) -> Floats:
    """The change of mean sentiment that gives this surprise: `Predictive.surprise` in reverse."""
    df = measured.df
    size = surprise * (8 * df + 3) / (8 * df + 1)
    return measured.scale * np.sqrt(df * np.expm1(np.minimum(size**2 / df, 50)))


def _credit_for_intensity(whitened: Whitened, scale: Floats) -> Floats:
    """The share of intensity's surprise that counts, since the forecast follows no bend.

    With thousands of posts a day, an ordinary swing of polarity would else seem to polarise.
    """
    context = whitened.window.context
    polarity, intensity = context.within[:, 0].numpy().T
    not_noise = context.between[:, 0, 0].numpy() / whitened.variance[:, 0, -1]
    bend = BEND * (not_noise * whitened.deviation[:, 0, -1]) ** 2 / polarity * np.sqrt(intensity)
    return scale[:, 1] / np.hypot(scale[:, 1], bend)


def _surprises(ahead: Forecast, mean: torch.Tensor) -> tuple[Floats, Floats]:
    """Each day's scores against the likelier kind of day, and 1 where that is the second."""
    first = ahead.day.surprise(mean).numpy()
    result, second = first[:, [0, 1, 0, 0]], np.zeros(len(first))
    if not len(rows := ahead.peak_share.nonzero()[:, 0]):
        return result, second
    other = ahead.day.of(rows).surprise((mean - ahead.peak)[rows]).numpy()
    share, at = ahead.peak_share[rows].numpy(), rows.numpy()
    scores = np.stack([first[at], other])  # [kinds, days, 2]
    log_share = np.log([1 - share, share])

    def fit(change: float) -> Floats:
        return log_share - ((scores - [change, 0]) ** 2).sum(-1) / 2

    likelier = fit(0).argmax(0)
    own = scores[likelier, np.arange(len(at))]
    # Between two peaks, a day is a fall from one and a rise from the other. In a run it counts
    # as the score that would have its likelihood ratio, were there one kind of day.
    unchanged = np.logaddexp.reduce(fit(0), 0)
    runs = [
        (np.logaddexp.reduce(fit(change), 0) - unchanged) / change + change / 2
        for change in (-RUN_CHANGE, RUN_CHANGE)
    ]
    result[at], second[at] = np.column_stack([own, *runs]), likelier
    return result, second


def _bands(means: Floats, shares: Floats, scale: Floats, df: Floats) -> tuple[Floats, Floats]:
    """The mean and band of all ordinary days, and of each kind. `means` are [days, kinds]."""
    outside, two = (1 - BAND) / 2, shares[:, 1] > 0
    reach = -stdtrit(df, outside) * scale
    peaks = np.full((*means.shape, 4), np.nan)
    peaks[two, :, :3] = (means[..., None] + reach[:, None, None] * [0, -1, 1])[two].clip(-1, 1)
    peaks[two, :, 3] = shares[two]
    expected = means[:, :1] + reach[:, None] * [0, -1, 1]
    # Each edge lies in the tail of the peak on its side.
    means, shares = means[two], shares[two]
    reaches = -stdtrit(df[two, None], np.minimum(outside / shares, 0.5)) * scale[two, None]
    edges = (shares * means).sum(1), (means - reaches).min(1), (means + reaches).max(1)
    expected[two] = np.stack(edges, -1)
    return expected.clip(-1, 1), peaks
