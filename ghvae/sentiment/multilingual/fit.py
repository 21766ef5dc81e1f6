"""Fit the head to the model-written sentences in this folder, and write head.safetensors.

python -m ghvae.sentiment.multilingual.fit
"""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from ghvae.sentiment.accuracy import CLASS_NAMES
from ghvae.sentiment.download import HUB
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.multilingual.model import HEAD, features

INVERSE_PENALTY = 3.0


def sentences() -> pl.DataFrame:
    rows = [
        (line, label)
        for label, name in CLASS_NAMES.items()
        for line in Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines()
    ]
    return pl.DataFrame(rows, schema=["text", "label"], orient="row")


def fit() -> dict[str, NDArray[np.float64]]:
    written = sentences()
    found = features(written["text"], Embedder(HUB))
    head = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", tol=1e-6, max_iter=1_000)
    head.fit(found, written["label"].to_numpy())
    return {"weights": np.ascontiguousarray(head.coef_.T), "intercepts": head.intercept_}


if __name__ == "__main__":
    save_file(fit(), HEAD)
