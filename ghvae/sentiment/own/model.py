"""An own scorer: a logistic regression that gives each class's probability."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from msgspec import Struct
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from ghvae.sentiment.own.features import Features, Floats, Vocabulary, design_matrix
from ghvae.sentiment.own.ngrams import ngrams

if TYPE_CHECKING:
    from ghvae.sentiment.own.encoder import Encoder

TEXTS_PER_ROUND = 2_000  # which bounds the memory that n-grams take
UNTOLD = "und"  # ISO 639's code for a language that cannot be told; here, one that is not English
# A language that was not in training is still read if this share of a text's words and pairs is
# known, as with a dialect or a wrong guess. Of a text in training's language, about 0.6 are.
MIN_KNOWN_SHARE = 1 / 3


class About(Struct, frozen=True):
    polarities: list[int]  # of the classes
    languages: list[str]
    encoder: str | None = None
    encoder_revision: str | None = None


@dataclass(frozen=True)
class Classifier:
    words: Vocabulary
    characters: Vocabulary
    coefficients: Floats  # a row a feature, a column a class
    intercepts: Floats

    def probabilities(self, features: Features) -> Floats:
        matrix = design_matrix(features, self.words, self.characters)
        return softmax(matrix @ self.coefficients + self.intercepts, axis=1)

    def knows(self, words: sparse.csr_array) -> NDArray[np.bool_]:
        return self.words.known_share(words) >= MIN_KNOWN_SHARE


@dataclass(frozen=True)
class OwnModel:
    """A text that it was trained on gets the probabilities that it had when it was held out.

    Otherwise a topic's past, on which it was trained, would score more surely than the days that
    follow, and that step would look like drift.
    """

    about: About
    classifier: Classifier
    trained_digests: NDArray[np.uint64]  # sorted
    held_out_probabilities: Floats

    def reads(self, texts: pl.Series, detected: pl.DataFrame) -> pl.Series:
        readable = in_languages(detected, self.about.languages)
        others = (~readable).arg_true()
        for start in range(0, len(others), TEXTS_PER_ROUND):
            rows = others.slice(start, TEXTS_PER_ROUND)
            words, _ = ngrams(texts.gather(rows))
            readable.scatter(rows, self.classifier.knows(words))
        return readable

    def score(self, texts: pl.Series) -> pl.DataFrame:
        probabilities = np.zeros((len(texts), len(self.about.polarities)))
        for start in range(0, len(texts), TEXTS_PER_ROUND):
            rows = slice(start, start + TEXTS_PER_ROUND)
            features = Features.of(texts[rows], self._encoder)
            probabilities[rows] = self.classifier.probabilities(features)
        found = digests(texts)
        trained_on = np.isin(found, self.trained_digests)
        places = np.searchsorted(self.trained_digests, found[trained_on])
        probabilities[trained_on] = self.held_out_probabilities[places]
        return expected_polarity(probabilities, self.about.polarities)

    @cached_property
    def _encoder(self) -> "Encoder | None":
        return load_encoder(self.about)


def load_encoder(about: About) -> "Encoder | None":
    if not (about.encoder and about.encoder_revision):
        return None
    from ghvae.sentiment.own.encoder import Encoder

    return Encoder(about.encoder, about.encoder_revision)


def expected_polarity(probabilities: NDArray[np.floating], polarities: list[int]) -> pl.DataFrame:
    signs = np.array(polarities, dtype=float)
    return pl.DataFrame(
        {
            "sentiment": (probabilities @ signs).clip(-1, 1),
            "intensity": (probabilities @ np.abs(signs)).clip(0, 1),
        }
    )


def named_languages(detected: pl.DataFrame) -> pl.Series:
    """NULL only for a text with too few words to have a language."""
    untold = pl.when("foreign").then(pl.lit(UNTOLD))
    return detected.select(pl.col("language").fill_null(untold)).to_series()


def in_languages(detected: pl.DataFrame, languages: list[str]) -> pl.Series:
    return named_languages(detected).is_in(languages).fill_null(True)


def digests(texts: pl.Series) -> NDArray[np.uint64]:
    found = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts.to_list())
    return np.frombuffer(b"".join(found), dtype="<u8")
