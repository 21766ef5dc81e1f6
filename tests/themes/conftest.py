import os
import zlib

import numpy as np
import pytest

from ghvae.sentiment import encoder, vectors
from ghvae.sentiment.download import OFF, encoder_folder


@pytest.fixture
def word_encoder(monkeypatch, own_environment):
    """A stand-in for the encoder, under which texts are as near as the words that they share."""

    def encode(prepared, place):
        if place == OFF:
            encoder_folder(place)
        sums = np.array([sum(map(_word_vector, text.split())) for text in prepared])
        return np.rint(127 * sums / np.abs(sums).max(axis=1, keepdims=True)).astype(np.int8)

    monkeypatch.setattr(encoder, "encode", encode)
    monkeypatch.setattr(vectors, "encoder_folder", lambda place: None)
    os.environ.pop("GHVAE_ENCODER", None)


def _word_vector(word):
    return np.random.default_rng(zlib.crc32(word.strip(".").encode())).normal(size=encoder.WIDTH)
