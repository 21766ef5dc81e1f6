"""What an own scorer sees of a text: weighted n-grams, VADER's opinion, and maybe an encoder's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ghvae.sentiment import vader
from ghvae.sentiment.own.ngrams import MAX_CHARACTERS, ngrams

Floats = NDArray[np.float32]
Encode = Callable[[pl.Series], Floats]

# Each kind of n-gram has length 1, and these weigh the others against that. They are chosen by the
# held-out macro-recall that `ghvae scorer train` prints; for an encoder, 1 and 2 do about as well.
# Saved scorers rest on them.
VADER_WEIGHT, ENCODER_WEIGHT = 0.3, 1.0
MIN_TEXTS = 2  # that must hold an n-gram for it to count


@dataclass(frozen=True)
class Features:
    words: sparse.csr_array
    characters: sparse.csr_array
    dense: Floats

    @classmethod
    def of(cls, texts: pl.Series, encode: Encode | None) -> Self:
        compound = np.array([vader.compound(text) for text in texts.str.head(MAX_CHARACTERS)])
        dense = VADER_WEIGHT * np.c_[compound.clip(min=0), -compound.clip(max=0), compound == 0]
        if encode:
            dense = np.c_[dense, ENCODER_WEIGHT * encode(texts)]
        return cls(*ngrams(texts), dense.astype(np.float32))

    @classmethod
    def stacked(cls, parts: list[Self]) -> Self:
        return cls(
            sparse.vstack([part.words for part in parts], format="csr"),
            sparse.vstack([part.characters for part in parts], format="csr"),
            np.vstack([part.dense for part in parts]),
        )

    def rows(self, chosen: NDArray[np.bool_]) -> Self:
        return type(self)(self.words[chosen], self.characters[chosen], self.dense[chosen])


@dataclass(frozen=True)
class Vocabulary:
    """The n-grams of one kind that were seen in training, and the weight of each."""

    columns: NDArray[np.int32]
    weights: Floats

    @classmethod
    def fit(cls, held: sparse.csr_array, classes: NDArray[np.int64]) -> Self:
        """Inverse document frequency, times the root of how far the classes differ in an n-gram.

        That difference is the log-count ratio of Wang and Manning's NB-SVM (2012).
        """
        counts = np.stack([held[classes == one].sum(axis=0) for one in np.unique(classes)])
        columns = np.flatnonzero(counts.sum(axis=0) >= MIN_TEXTS)
        counts = counts[:, columns]
        rarity = 1 + np.log((1 + len(classes)) / (1 + counts.sum(axis=0)))
        log_shares = np.log((counts + 1) / (counts + 1).sum(axis=1, keepdims=True))
        weights = rarity * np.sqrt(np.ptp(log_shares, axis=0))
        return cls(columns.astype(np.int32), weights.astype(np.float32))

    def weigh(self, held: sparse.csr_array) -> sparse.csr_array:
        """Rows of length 1, or 0 for a text with no known n-gram."""
        known = held[:, self.columns]
        known.data = self.weights[known.indices]
        lengths = np.sqrt(known.power(2).sum(axis=1))
        known.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(known.indptr))
        return known

    def known_share(self, held: sparse.csr_array) -> NDArray[np.float64]:
        return np.diff(held[:, self.columns].indptr) / np.diff(held.indptr).clip(min=1)


def design_matrix(
    features: Features, words: Vocabulary, characters: Vocabulary
) -> sparse.csr_array:
    blocks = [words.weigh(features.words), characters.weigh(features.characters)]
    return sparse.hstack([*blocks, sparse.csr_array(features.dense)], format="csr")
