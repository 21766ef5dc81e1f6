"""An own scorer: a logistic regression that gives each class's probability."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from msgspec import Struct
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.encoder import unpack
from ghvae.sentiment.own.features import Encode, Features, Floats, Vocabulary, design_matrix
from ghvae.sentiment.scorer import expected_polarity

UNTOLD = "und"  # ISO 639's code for a language that cannot be told; here, one that is not English
# A language that was not in training is still read if this share of a text's words and pairs is
# known, as with a dialect or a wrong guess. Of a text in training's language, about 0.6 are.
MIN_KNOWN_SHARE = 1 / 3


class About(Struct, frozen=True):
    polarities: list[int]  # of the classes
    languages: list[str]
    encoder: str | None = None  # one that the user named
    encoder_revision: str | None = None
    uses_vectors: bool = False  # those of the product's encoder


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
    # The digests are sorted.
    trained_digests: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))
    held_out_probabilities: Floats = field(default_factory=lambda: np.zeros((0, 3), np.float32))


class Own:
    """A trained model as a scorer."""

    def __init__(self, model: OwnModel, embedder: Embedder) -> None:
        self._model, self._encode = model, load_encoder(model.about, embedder)

    def score(self, posts: pl.DataFrame) -> pl.DataFrame:
        model, features = self._model, Features.of(posts["text"], self._encode)
        probabilities = model.classifier.probabilities(features).astype(float)
        found = digests(posts["unmasked"])
        trained_on = np.isin(found, model.trained_digests)
        places = np.searchsorted(model.trained_digests, found[trained_on])
        probabilities[trained_on] = model.held_out_probabilities[places]
        learned = in_languages(posts, model.about.languages).to_numpy()
        probabilities[~(learned | model.classifier.knows(features.words))] = np.nan
        return expected_polarity(probabilities, model.about.polarities)


def load_encoder(about: About, embedder: Embedder) -> Encode | None:
    if about.uses_vectors:
        return lambda texts: unpack(embedder.packed(texts))
    if not (about.encoder and about.encoder_revision):
        return None
    from ghvae.sentiment.own.encoder import NamedEncoder

    return NamedEncoder(about.encoder, about.encoder_revision).encode


def named_languages(detected: pl.DataFrame) -> pl.Series:
    """NULL only for a text with too few words to have a language."""
    untold = pl.when("foreign").then(pl.lit(UNTOLD))
    return detected.select(pl.col("language").fill_null(untold)).to_series()


def in_languages(detected: pl.DataFrame, languages: list[str]) -> pl.Series:
    return named_languages(detected).is_in(languages).fill_null(True)


def digests(texts: pl.Series) -> NDArray[np.uint64]:
    found = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts.to_list())
    return np.frombuffer(b"".join(found), dtype="<u8")
