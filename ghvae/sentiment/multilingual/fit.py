"""Fit the head to the model-written sentences in this folder, and write its two files.

python -m ghvae.sentiment.multilingual.fit

It is a logistic regression, with a Gaussian kernel on the vectors.
"""

from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import save
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from ghvae.sentiment.accuracy import CLASS_NAMES
from ghvae.sentiment.download import HUB
from ghvae.sentiment.embedding import Embedder
from ghvae.sentiment.multilingual.model import HEAD, LANDMARKS, N_VALENCES, POLARITIES, features
from ghvae.sentiment.own import saving
from ghvae.sentiment.own.features import Vocabulary, design_matrix
from ghvae.sentiment.own.model import About, Classifier, OwnModel
from ghvae.sentiment.scorer import readable

# These and SHARPNESS gave the best recalls, as `ghvae scorer check` prints them, on one half of the
# sets in docs/scorers.md. They are flat nearby. Character n-grams have the weight 1.
INVERSE_PENALTY = 1.5
WORD_WEIGHT, VALENCE_WEIGHTS, KERNEL_WEIGHT = 0.6, (1, 0.35, 0.35), 1.5


def sentences() -> pl.DataFrame:
    rows = [
        (line, label)
        for label, name in CLASS_NAMES.items()
        for line in Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines()
    ]
    return pl.DataFrame(rows, schema=["text", "label"], orient="row")


def main() -> None:
    written, embedder = readable(sentences(), {}), Embedder(HUB)
    LANDMARKS.write_bytes(save({"vectors": embedder.packed(written["text"])}))
    found, labels = features(written, embedder), written["label"].to_numpy()
    words, characters = (Vocabulary.fit(held, labels) for held in (found.words, found.characters))

    # In this basis the plain penalty is the kernel's own norm (Williams and Seeger, 2001).
    values, axes = np.linalg.eigh(found.dense[:, N_VALENCES:].astype(float))
    weights = [WORD_WEIGHT] * len(words.columns) + [1] * len(characters.columns)
    basis = sparse.block_diag(
        [
            sparse.diags_array([*weights, *VALENCE_WEIGHTS]),
            KERNEL_WEIGHT * axes / np.sqrt(values.clip(min=1e-3)),
        ],
        format="csr",
    )
    fitted = LogisticRegression(
        C=INVERSE_PENALTY, class_weight="balanced", solver="newton-cg", tol=1e-3
    ).fit(design_matrix(found, words, characters) @ basis, labels)
    coefficients = (basis @ fitted.coef_.T).astype(np.float32)
    head = Classifier(words, characters, coefficients, fitted.intercept_.astype(np.float32))
    HEAD.write_bytes(saving.to_bytes(OwnModel(About(POLARITIES, [], uses_vectors=True), head)))


if __name__ == "__main__":
    main()
