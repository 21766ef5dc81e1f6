"""The scorer `multilingual`."""

from pathlib import Path

import numpy as np
import polars as pl

from ghvae.sentiment.download import NoEncoderError, encoder_folder
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.emoji import split_emoji
from ghvae.sentiment.encoder import prepare, unpack
from ghvae.sentiment.own import saving
from ghvae.sentiment.own.features import Features
from ghvae.sentiment.own.ngrams import ngrams
from ghvae.sentiment.scorer import expected_polarity
from ghvae.sentiment.scripts import is_lost

HEAD = Path(__file__).with_name("head.safetensors")
POLARITIES = [-1, 0, 1]
VECTOR_WEIGHT = 1.6  # against the n-grams; see fit.py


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
        found = features(posts["text"], self._embedder)
        probabilities = self._head.probabilities(found).astype(float)
        probabilities[~found.dense.any(axis=1)] = [0, 1, 0]  # a bare link or account is neutral
        probabilities[is_lost(posts["text"]).to_numpy()] = np.nan
        return expected_polarity(probabilities, POLARITIES)


def features(texts: pl.Series, embedder: Embedder) -> Features:
    """Each text's vector, with what the encoder hardly knows: slang, and the valence of emoji."""
    emoji = np.tanh([split_emoji(text)[1] / 3 for text in texts.to_list()])
    dense = VECTOR_WEIGHT * np.c_[unpack(embedder.packed(texts)), emoji]
    return Features(*ngrams(prepare(texts)), dense.astype(np.float32))
