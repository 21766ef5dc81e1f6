"""The encoder's network: BERT (Devlin and others, 2019), for inference only.

The transformers library gives the same vectors, but takes seconds to import, which every poll
would wait. It runs in float32: on a CPU with AVX2 alone, int8 was at most a third faster, in
torch and in ONNX Runtime, and its usual form makes a score depend on its batch.
"""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

LAYERS, HEADS, EPSILON = 12, 12, 1e-12  # as in the model's config.json


class Bert:
    def __init__(self, weights: Path) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self._weights = load_file(weights, self.device)

    @torch.inference_mode()
    def mean_vectors(self, tokens: list[list[int]]) -> NDArray[np.float32]:
        """The texts have one length, so there is no padding to mask."""
        ids = torch.tensor(tokens, device=self.device)
        states = (
            self._weights["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.token_type_embeddings.weight"][0]
            + self._weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
        )
        states = self._normalise("embeddings", states)
        for number in range(LAYERS):
            states = self._layer(f"encoder.layer.{number}", states)
        return states.mean(dim=1).cpu().numpy()

    def _layer(self, name: str, states: Tensor) -> Tensor:
        query, key, value = (
            self._linear(f"{name}.attention.self.{part}", states)
            .unflatten(-1, (HEADS, -1))
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        states = self._add(f"{name}.attention.output", states, attended.transpose(1, 2).flatten(2))
        widened = functional.gelu(self._linear(f"{name}.intermediate.dense", states))
        return self._add(f"{name}.output", states, widened)

    def _add(self, name: str, states: Tensor, found: Tensor) -> Tensor:
        return self._normalise(name, states + self._linear(f"{name}.dense", found))

    def _linear(self, name: str, states: Tensor) -> Tensor:
        weight, bias = (self._weights[f"{name}.{part}"] for part in ("weight", "bias"))
        return functional.linear(states, weight, bias)

    def _normalise(self, name: str, states: Tensor) -> Tensor:
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, weight.shape, weight, bias, EPSILON)
