"""Run texts through a Hugging Face network, on a GPU where there is one.

It runs in float32 throughout. Lower precision or quantised weights would make a post's score
depend on its batch, which would be drift of our own making.
"""

from collections.abc import Iterator
from typing import Any

import torch

from ghvae.sentiment.encoder import equal_lengths

MAX_TOKENS = 512
BATCH_TOKENS = {"cpu": 1_024, "mps": 8_192, "cuda": 32_768}
MAX_UNKNOWN_SHARE = 0.5


class Network:
    def __init__(self, network: Any, tokenizer: Any, max_tokens: int = MAX_TOKENS) -> None:
        self._device = _best_device()
        self._network = network.to(self._device, torch.float32).eval()
        self._tokenizer = tokenizer
        self._max_tokens = min(tokenizer.model_max_length, max_tokens, _positions(network))

    def outputs(self, texts: list[str]) -> Iterator[tuple[list[int], Any]]:
        """Batches of positions and their output, less the texts that it has no words for."""
        if not texts:
            return
        encoded = self._tokenizer(texts, truncation=True, max_length=self._max_tokens)
        tokens = encoded["input_ids"]
        for batch in equal_lengths(tokens, BATCH_TOKENS[self._device]):
            if members := [at for at in batch if self._knows(tokens[at])]:
                inputs = {
                    key: torch.tensor([values[at] for at in members], device=self._device)
                    for key, values in encoded.items()
                }
                with torch.inference_mode():
                    output = self._network(**inputs)
                yield members, output

    def _knows(self, ids: list[int]) -> bool:
        n_words = len(ids) - self._tokenizer.num_special_tokens_to_add()
        return ids.count(self._tokenizer.unk_token_id) < MAX_UNKNOWN_SHARE * n_words


def _positions(network: Any) -> int:
    """RoBERTa and its kin number positions from after the padding's, and so have fewer."""
    positions = getattr(network.config, "max_position_embeddings", MAX_TOKENS)
    embeddings = getattr(network.base_model, "embeddings", None)
    padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    return positions if padding is None else positions - padding - 1


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
