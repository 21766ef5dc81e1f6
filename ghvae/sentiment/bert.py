"""The encoder's network: BERT (Devlin and others, 2019), for inference only.

The transformers library gives the same vectors, but takes seconds to import, which every poll
would wait. Products of matrices are in bfloat16 where the CPU has it; docs/scorers.md says how far
that moves a score. Int8 moved scores ten times as far, with a scale for each token, and was no
faster.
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
    def __init__(self, weights: Path, precision: torch.dtype | None = None) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self._weights = load_file(weights, self.device)
        precision = precision or _fastest_precision(self.device)
        for name, weight in self._weights.items():
            if name.startswith("encoder.") and "LayerNorm" not in name:
                self._weights[name] = weight.to(precision)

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
        return functional.linear(states.to(weight.dtype), weight, bias)

    def _normalise(self, name: str, states: Tensor) -> Tensor:
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(states, weight.shape, weight, bias, EPSILON)


def _fastest_precision(device: str) -> torch.dtype:
    """A CPU without instructions for bfloat16 emulates it, which is slower than float32."""
    native = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if native and torch.backends.mkldnn.is_available() else torch.float32
