"""Find the posts that only repeat a recent one, by MinHash. No later post has a say."""

import numpy as np
import polars as pl

# Posts are copies if all the hashes of any band agree. With a share s of their words in common,
# that chance is 1 - (1 - s**ROWS)**BANDS: 6% at 0.3, 40% at a half and 98% at 0.8.
BANDS, ROWS = 8, 4
FEWEST_WORDS = 6  # strangers who say less may well use the same words, so their text must be equal


def copies(texts: pl.Series, words: pl.Series, seconds: np.ndarray, within: int) -> np.ndarray:
    """Which posts, in order of time, are like one of the `within` seconds before them."""
    lengths = words.list.len().to_numpy().astype(int)
    long = lengths >= FEWEST_WORDS
    hashes = words.filter(long).explode().drop_nulls().hash().to_numpy()
    starts = lengths[long].cumsum() - lengths[long]
    factors = np.random.default_rng(0).integers(2**63, size=(BANDS, ROWS), dtype=np.uint64) * 2 + 1
    keys = texts.str.to_lowercase().hash().to_numpy().copy()
    found = np.zeros(len(texts), bool)
    for band in factors:
        least = [np.minimum.reduceat(hashes * factor, starts) for factor in band]
        keys[long] = np.bitwise_xor.reduce(least)
        order = np.argsort(keys, kind="stable")
        repeats = (np.diff(keys[order]) == 0) & (np.diff(seconds[order]) < within)
        found[order[1:][repeats]] = True
    return found
