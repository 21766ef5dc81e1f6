"""The scorer `multilingual`."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ghvae.sentiment.download import NoEncoderError, encoder_folder
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.emoji import split_emoji
from ghvae.sentiment.encoder import unpack
from ghvae.sentiment.scorer import expected_polarity
from ghvae.sentiment.scripts import is_lost

HEAD = Path(__file__).with_name("head.safetensors")
POLARITIES = [-1.0, 0.0, 1.0]


class Multilingual:
    def __init__(self, embedder: Embedder) -> None:
        try:
            encoder_folder(embedder.place)
        except NoEncoderError as error:
            raise NoEncoderError(
                f"The scorer multilingual needs the encoder. {error} English posts can do "
                "without it, less accurately: add `--scorer vader`."
            ) from None
        self._embedder, self._head = embedder, load_file(HEAD)

    def score(self, posts: pl.DataFrame) -> pl.DataFrame:
        found = features(posts["text"], self._embedder)
        odds = np.exp(found @ self._head["weights"] + self._head["intercepts"])
        odds[~found.any(axis=1)] = [0, 1, 0]  # a bare link or account is neutral
        odds[is_lost(posts["text"]).to_numpy()] = np.nan
        return expected_polarity(odds / odds.sum(axis=1, keepdims=True), POLARITIES)


def features(texts: pl.Series, embedder: Embedder) -> NDArray[np.float64]:
    """Each text's vector, and the valence of its emoji, which the encoder hardly knows."""
    emoji = np.tanh([split_emoji(text)[1] / 3 for text in texts.to_list()])
    return np.c_[unpack(embedder.packed(texts)), emoji]
