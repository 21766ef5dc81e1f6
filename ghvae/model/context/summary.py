"""What the networks read of the lookback, beyond the closed form's estimates.

Every figure is free of units, and is the same for a topic turned upside down.
"""

import numpy as np

from ghvae.model.arrays import LOOKBACK_DAYS, WINDOW_DAYS, Floats, Mask

FIGURES = 12
CLIP = 4.0  # deviations
UNDER_TEST = 3  # the latest days may hold a change, which must not pass for a wider spread
PRIOR_DAYS = 4  # each figure starts from this many days that agree with the closed form

_AGE = np.arange(LOOKBACK_DAYS, 0, -1)
# The last two weeks, the window, and all days.
_SPANS = np.array([(_AGE > UNDER_TEST) & (n >= _AGE) for n in (14, WINDOW_DAYS, LOOKBACK_DAYS)]).T
_WEEKS = np.eye(LOOKBACK_DAYS // 7).repeat(7, axis=0) * (_AGE > UNDER_TEST)[:, None]


def summarise(standard: Floats, level: Floats, share: Floats, ordinary: Mask) -> Floats:
    """[topics, 2, FIGURES] from arrays of [topics, 2, days].

    `standard` is each day's distance from its four weeks' level, `level` that level's distance
    from the usual one, both in the day's deviations. `share` of its variance is not sampling noise.
    """
    present = ordinary.astype(float)
    standard = present * standard.clip(-CLIP, CLIP)
    square, days = standard**2, present @ _SPANS + PRIOR_DAYS
    variances = (square @ _SPANS + PRIOR_DAYS) / days
    variance, days = variances[..., -1], days[..., -1]

    def mean(one: Floats, other: Floats) -> Floats:
        return np.einsum("...t,...t->...", one, other) / days

    def correlation(lag: int) -> Floats:
        return 3 * mean(standard[..., lag:], standard[..., :-lag]) / variance

    def weekly(values: Floats) -> Floats:
        """How much more weeks vary than their days explain."""
        return np.log((((values @ _WEEKS) ** 2).sum(-1) + 7 * PRIOR_DAYS) / (days + 6 * PRIOR_DAYS))

    share = present * (share - mean(present, share)[..., None])
    figures = [
        *np.log(variances).transpose(2, 0, 1),
        mean(square, square) / variance**2 / 3 - 1,
        correlation(1),
        correlation(2),
        correlation(3),
        3 * (mean(square[..., 1:], square[..., :-1]) / variance**2 - 1).clip(-1, 1),
        weekly(standard),
        weekly(standard + present * level.clip(-CLIP, CLIP)),
        10 * mean(share, square - 1),  # negative where posts are less independent than they seem
        5 * np.sqrt(mean(share, share)),
    ]
    return np.stack(figures, -1)
