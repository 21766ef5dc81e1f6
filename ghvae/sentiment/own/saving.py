"""An own scorer as one safetensors file: arrays, JSON and a checksum, and no pickle."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from ghvae.errors import HomeError
from ghvae.sentiment.own.features import Vocabulary
from ghvae.sentiment.own.model import About, Classifier, OwnModel


def to_bytes(model: OwnModel) -> bytes:
    classifier = model.classifier
    arrays: dict[str, np.ndarray] = {
        "about": np.frombuffer(msgspec.json.encode(model.about), dtype=np.uint8),
        "word_columns": classifier.words.columns,
        "word_weights": classifier.words.weights,
        "character_columns": classifier.characters.columns,
        "character_weights": classifier.characters.weights,
        "coefficients": classifier.coefficients,
        "intercepts": classifier.intercepts,
        "trained_digests": model.trained_digests,
        "held_out_probabilities": model.held_out_probabilities,
    }
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return safetensors.save({**arrays, "checksum": np.frombuffer(_checksum(arrays), np.uint8)})


def load(path: Path) -> OwnModel:
    try:
        arrays = safetensors.load(path.read_bytes())
        sound = arrays.pop("checksum").tobytes() == _checksum(arrays)
    except (FileNotFoundError, SafetensorError, KeyError):
        sound = False
    if not sound:
        raise HomeError(
            f"The scorer {path} is missing or damaged. Restore it from a backup, or train that "
            "name again and run `ghvae rescore`."
        )
    classifier = Classifier(
        Vocabulary(arrays["word_columns"], arrays["word_weights"]),
        Vocabulary(arrays["character_columns"], arrays["character_weights"]),
        arrays["coefficients"],
        arrays["intercepts"],
    )
    about = msgspec.json.decode(arrays["about"].tobytes(), type=About)
    return OwnModel(about, classifier, arrays["trained_digests"], arrays["held_out_probabilities"])


def _checksum(arrays: Mapping[str, np.ndarray]) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.digest()
