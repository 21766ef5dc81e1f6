"""The scorer `multilingual`."""

from pathlib import Path

import numpy as np
import polars as pl

from ghvae.sentiment import vader
from ghvae.sentiment.download import NoEncoderError, encoder_folder
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.emoji import split_emoji
from ghvae.sentiment.encoder import Packed, prepare, unpack
from ghvae.sentiment.own import saving
from ghvae.sentiment.own.features import Features
from ghvae.sentiment.own.ngrams import ngrams
from ghvae.sentiment.scorer import expected_polarity
from ghvae.sentiment.scripts import is_lost

HEAD = Path(__file__).with_name("head.safetensors")
POLARITIES = [-1, 0, 1]
VALENCE_WEIGHTS = (1, 0.35, 0.35)  # against the vector and the n-grams; see fit.py


class Multilingual:
    def __init__(self, embedder: Embedder) -> None:
        try:
            encoder_folder(embedder.place)
        except NoEncoderError as error:
            raise NoEncoderError(
                f"The scorer multilingual needs the encoder. {error} English posts can do "
                "without it, less accurately: add `--scorer vader`."
            ) from None
        self._embedder, self._head = embedder, saving.load(HEAD).classifier

    def score(self, posts: pl.DataFrame) -> pl.DataFrame:
        packed = self._embedder.packed(posts["text"])
        probabilities = self._head.probabilities(features(posts, packed)).astype(float)
        probabilities[~packed.any(axis=1)] = [0, 1, 0]  # a bare link or account is neutral
        probabilities[is_lost(posts["text"]).to_numpy()] = np.nan
        return expected_polarity(probabilities, POLARITIES)


def features(posts: pl.DataFrame, packed: Packed) -> Features:
    """Each text's vector, with what the encoder hardly knows: slang, emoji and rare strong words."""
    prepared = prepare(posts["text"])
    valences = np.tanh(np.array(list(map(_valences, prepared, posts["foreign"]))) / 3)
    dense = np.c_[unpack(packed), valences * VALENCE_WEIGHTS]
    return Features(*ngrams(prepared), dense.astype(np.float32))


def _valences(text: str, foreign: bool) -> tuple[float, float, float]:
    """Of the emoji, and by VADER's English list, of the positive and the negative words."""
    words, emoji = split_emoji(text)
    found = [] if foreign else vader.valences(words)
    return emoji, sum(v for v in found if v > 0), -sum(v for v in found if v < 0)
