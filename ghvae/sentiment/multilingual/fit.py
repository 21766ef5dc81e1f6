"""Fit the head to the model-written sentences in this folder, and write head.safetensors.

python -m ghvae.sentiment.multilingual.fit
"""

from pathlib import Path

import numpy as np
import polars as pl

from ghvae.sentiment.accuracy import CLASS_NAMES
from ghvae.sentiment.download import HUB
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.multilingual.model import HEAD, POLARITIES, features
from ghvae.sentiment.own import saving
from ghvae.sentiment.own.model import About, OwnModel
from ghvae.sentiment.own.training import fit_classifier
from ghvae.sentiment.scorer import readable

# This and VALENCE_WEIGHTS gave the best recalls, as `ghvae scorer check` prints them, on one half of
# the sets in docs/scorers.md. They are flat nearby.
INVERSE_PENALTY = 1.0


def sentences() -> pl.DataFrame:
    rows = [
        (line, label)
        for label, name in CLASS_NAMES.items()
        for line in Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines()
    ]
    return pl.DataFrame(rows, schema=["text", "label"], orient="row")


def fit() -> OwnModel:
    """In the form of an own scorer, with no texts held out."""
    written = readable(sentences(), {})
    found = features(written, Embedder(HUB).packed(written["text"]))
    head = fit_classifier(found, written["label"].to_numpy(), INVERSE_PENALTY)
    about = About(POLARITIES, languages=[], uses_vectors=True)
    return OwnModel(about, head, np.zeros(0, np.uint64), np.zeros((0, 3), np.float32))


if __name__ == "__main__":
    HEAD.write_bytes(saving.to_bytes(fit()))
