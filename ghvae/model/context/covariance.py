"""How posts vary within a day."""

import numpy as np

from ghvae.model.arrays import Floats

# Posts get the variance that one stray post would add, so a constant window has a scale.
# Days of a post or two, which show little of their variance, get more.
STRAY_POST, FLOOR = 0.25, 1e-6
LARGEST_WEIGHT = 1000  # posts; a surge must not decide the covariance alone


def pooled_covariance(covariance: Floats, count: Floats) -> tuple[Floats, Floats]:
    """The covariance of posts within days: its three entries, and the matrix with a floor added."""
    weight = np.clip(count - 1, 0, LARGEST_WEIGHT)
    unbiased = covariance * count / np.maximum(count - 1, 1)
    pooled = (weight * unbiased).sum(-1) / np.maximum(weight.sum(-1), 1)
    posts = count.sum(-1)
    floor = STRAY_POST * (1 / posts + ((count > 0).sum(-1) / posts) ** 2) + FLOOR
    return pooled, (pooled + floor * [1, 0, 1])[..., [[0, 1], [1, 2]]]
