"""The scorer `multilingual`."""

from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import load_file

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
LANDMARKS = HEAD.with_name("landmarks.safetensors")  # the vectors of the head's sentences
POLARITIES = [-1, 0, 1]
N_VALENCES = 3  # the first of the dense features
SHARPNESS = 3  # of the likeness of two vectors; see fit.py


class Multilingual:
    """With an embedder it reads each text's vector. Without, `head` is a topic's fast scorer."""

    def __init__(self, embedder: Embedder | None, head: Path = HEAD) -> None:
        try:
            if embedder:
                encoder_folder(embedder.place)
        except NoEncoderError as error:
            raise NoEncoderError(
                f"The scorer multilingual needs the encoder. {error} English posts can do "
                "without it, less accurately: add `--scorer vader`."
            ) from None
        self._embedder, self.head = embedder, saving.load(head).classifier

    def score(self, posts: pl.DataFrame) -> pl.DataFrame:
        probabilities = self.head.probabilities(features(posts, self._embedder)).astype(float)
        probabilities[(prepare(posts["text"]) == "").to_numpy()] = [0, 1, 0]  # a bare link
        probabilities[is_lost(posts["text"]).to_numpy()] = np.nan
        return expected_polarity(probabilities, POLARITIES)


def features(posts: pl.DataFrame, embedder: Embedder | None) -> Features:
    """A text's likeness to each landmark, and what the encoder hardly knows: slang and emoji."""
    prepared = prepare(posts["text"])
    valences = np.array(list(map(_valences, prepared.to_list(), posts["foreign"].to_list())))
    dense = np.tanh(valences / 3)
    if embedder:
        cosines = unpack(embedder.packed(posts["text"])) @ unpack(landmarks()).T
        dense = np.c_[dense, np.exp(SHARPNESS * (cosines - 1))]
    return Features(*ngrams(prepared), dense.astype(np.float32))


def landmarks() -> Packed:
    return load_file(LANDMARKS)["vectors"]


def _valences(text: str, foreign: bool) -> tuple[float, float, float]:
    """Of the emoji, and by VADER's English list, of the positive and the negative words."""
    words, emoji = split_emoji(text)
    found = [] if foreign else vader.valences(words)
    return emoji, sum(v for v in found if v > 0), -sum(v for v in found if v < 0)
