"""Group posts that are near-copies of each other."""

import numpy as np

from ghvae.themes.words import BREAK, Ints, Words

SIMILARITY = 0.5  # near-copies share at least this much of their word pairs (Jaccard)
_CHUNK = 256  # posts compared with all others at once, which bounds the memory


def group_copies(words: Words) -> Ints:
    """For each post, the first post that it is a near-copy of, or itself."""
    spoken = ~words.among({BREAK})[words.tokens]
    tokens, posts = words.tokens[spoken], words.posts[spoken]
    size = len(words.vocabulary)
    # A post's first word pairs with nothing, which gives a post of one word a pair too.
    previous = np.where(np.diff(posts, prepend=-1) == 0, np.roll(tokens, 1), size)
    pairs, _ = words.incidence(posts, previous * size + tokens)
    lengths = np.diff(pairs.indptr)
    transposed = pairs.T.tocsr()

    group = np.full(words.n_posts, -1)
    for start in range(0, words.n_posts, _CHUNK):
        chunk = start + np.flatnonzero(group[start : start + _CHUNK] < 0)
        shared = (pairs[chunk] @ transposed).tocoo()
        post, other = chunk[shared.row], shared.col
        union = lengths[post] + lengths[other] - shared.data
        alike = (other > post) & (shared.data >= SIMILARITY * union)
        leaders, firsts = np.unique(post[alike], return_index=True)
        # Copies join a leader and never each other, or unlike posts would chain into one group.
        for leader, copies in zip(leaders, np.split(other[alike], firsts)[1:], strict=True):
            if group[leader] < 0:
                group[copies[group[copies] < 0]] = leader
    return np.where(group < 0, np.arange(words.n_posts), group)
