"""How near two posts of one topic are, judged by what sets them apart from its other posts.

All its posts share a subject, so their mean is taken out. Most then differ along a few directions,
such as mood or whether they name the product, which would make a few vague themes of everything.
So these directions are shrunk, as in whitening.
"""

import numpy as np

from ghvae.sentiment.encoder import WIDTH, Vectors

FIRST_POSTS = 1_024  # a topic's space is fitted to these, and then stays
PRIOR_POSTS = 10  # shrink a young topic's mean, or its only subject would be taken out whole
MAX_SHARE = 0.005  # of the variance, that one direction may keep
SAMPLE_POSTS = 5  # but it may keep as much as this many posts have
MAIN, VARIED = 20, 0.35  # real posts have about this share of their variance beyond 20 directions
MAX_SPREAD = 0.25


def posts_fitted(n_posts: int) -> int:
    """How many of a topic's first posts its space rests on. It is fitted again as they double."""
    return n_posts if n_posts < 16 else min(1 << n_posts.bit_length() - 1, FIRST_POSTS)


class Space:
    def __init__(self, first: Vectors) -> None:
        """`first` has the vectors of the topic's first posts."""
        first = first[: posts_fitted(len(first))]
        self._mean = first.sum(axis=0) / (len(first) + PRIOR_POSTS)
        shares, directions = np.ones(1), np.zeros((1, WIDTH), np.float32)
        if len(first) > MAIN:
            _, singular, directions = np.linalg.svd(first - first.mean(axis=0), full_matrices=False)
            shares = (singular**2 + 1e-9) / (singular**2 + 1e-9).sum()
        # Where posts say only a few things, the main directions are the themes themselves.
        variety = np.clip(shares[MAIN:].sum() / VARIED, 1e-3, 1)
        most = max(MAX_SHARE, SAMPLE_POSTS / max(len(first), 1)) / variety**2
        kept = np.minimum(shares, most)
        self._directions = directions[kept < shares]
        self._cuts = (directions * (1 - np.sqrt(kept / shares))[:, None])[kept < shares]
        self._cuts = self._cuts.astype(np.float32)
        # The standard deviation of the nearness of any two posts.
        self.spread = min(float(np.linalg.norm(kept) / kept.sum()), MAX_SPREAD)

    def __call__(self, vectors: Vectors) -> Vectors:
        """Vectors of length 1, whose products are the nearness of their posts."""
        centred = vectors - self._mean
        return unit(centred - centred @ self._directions.T @ self._cuts)


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
