"""Run texts through a Hugging Face network, on a GPU where there is one.

It runs in float32 throughout. Lower precision or quantised weights would make a post's score
depend on its batch, which would be drift of our own making.
"""

from collections.abc import Iterator
from typing import Any

import torch

MAX_TOKENS = 512
TEXTS_PER_ROUND = 10_000  # tokenised and sorted together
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
        for start in range(0, len(texts), TEXTS_PER_ROUND):
            some = texts[start : start + TEXTS_PER_ROUND]
            encoded = self._tokenizer(some, truncation=True, max_length=self._max_tokens)
            known = {
                at: len(ids) for at, ids in enumerate(encoded["input_ids"]) if self._knows(ids)
            }
            for members in _batches(known, BATCH_TOKENS[self._device]):
                inputs = {
                    key: torch.tensor([values[at] for at in members], device=self._device)
                    for key, values in encoded.items()
                }
                with torch.inference_mode():
                    output = self._network(**inputs)
                yield [start + at for at in members], output

    def _knows(self, ids: list[int]) -> bool:
        n_words = len(ids) - self._tokenizer.num_special_tokens_to_add()
        return ids.count(self._tokenizer.unk_token_id) < MAX_UNKNOWN_SHARE * n_words


def _positions(network: Any) -> int:
    """RoBERTa and its kin number positions from after the padding's, and so have fewer."""
    positions = getattr(network.config, "max_position_embeddings", MAX_TOKENS)
    embeddings = getattr(network.base_model, "embeddings", None)
    padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    return positions if padding is None else positions - padding - 1


def _batches(lengths: dict[int, int], budget: int) -> Iterator[list[int]]:
    """Texts of equal length, so that nothing is spent on padding."""
    by_length: dict[int, list[int]] = {}
    for at, length in lengths.items():
        by_length.setdefault(length, []).append(at)
    for length, members in by_length.items():
        size = max(budget // length, 1)
        yield from (members[start : start + size] for start in range(0, len(members), size))


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
