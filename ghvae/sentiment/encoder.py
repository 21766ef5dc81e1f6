"""The one sentence encoder, whose vectors serve sentiment, own scorers, themes and search.

Stored vectors and fitted heads rest on all of this, so a change that moves them needs a migration.
"""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ghvae.sentiment.download import HUB, TOKENIZER, WEIGHTS, encoder_folder

Vectors = NDArray[np.float32]  # a row a text, of length 1
Packed = NDArray[np.int8]  # the same as it is stored: scaled to fill a byte

WIDTH = 384
MAX_TOKENS = 64  # about 45 words. The time that a text takes grows with them
MAX_CHARACTERS = 1_000  # more than that many tokens hold, so that no long text is tokenised whole
BATCH_TOKENS = {"cpu": 1_024, "cuda": 65_536}

_LINK = r"(?:https?://|\bhttps?\b|\bwww\.)[!-~…]*"
_MENTION = r"(^|[^A-Za-z0-9_])(?:rt )?@[a-z0-9_](?:[a-z0-9_.@-]*[a-z0-9_])?:?"


def prepare(cleaned: pl.Series) -> pl.Series:
    """What the encoder sees: lower case, as its teacher was trained, and no links or accounts."""
    return (
        cleaned.str.to_lowercase()
        .str.replace_all(_LINK, " ")
        .str.replace_all(_MENTION, "${1} ")
        .str.replace_all(r"[#\s]+", " ")
        .str.strip_chars()
        .str.head(MAX_CHARACTERS)
    )


def unpack(packed: Packed) -> Vectors:
    vectors = packed.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1)


def to_column(packed: Packed) -> pl.Series:
    return pl.Series("vector", [row.tobytes() for row in packed], pl.Binary)


def from_column(column: pl.Series) -> Packed:
    return np.frombuffer(b"".join(column.to_list()), np.int8).reshape(-1, WIDTH)


class Encoder:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        from ghvae.sentiment.bert import Bert

        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.no_padding()
        self._network = Bert(folder / WEIGHTS)

    def encode(self, prepared: list[str]) -> Packed:
        from ghvae.model.networks import one_thread

        tokens = [found.ids for found in self._tokenizer.encode_batch_fast(prepared)]
        batches = list(equal_lengths(tokens, BATCH_TOKENS[self._network.device]))
        vectors = np.zeros((len(tokens), WIDTH), np.float32)

        def encode_batch(rows: list[int]) -> None:
            vectors[rows] = self._network.mean_vectors([tokens[row] for row in rows])

        # A batch a core. Polars' pool is sized by affinity, container quota and POLARS_MAX_THREADS.
        with one_thread(), ThreadPoolExecutor(pl.thread_pool_size()) as threads:
            list(threads.map(encode_batch, batches))
        return np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)


def equal_lengths(tokens: list[list[int]], budget: int) -> Iterator[list[int]]:
    """Batches of rows with one length each, so that nothing is spent on padding."""
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        by_length[len(ids)].append(row)
    for length, rows in by_length.items():
        size = max(budget // length, 1)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))


@cache
def load_encoder(place: str = HUB) -> Encoder:
    """Once a process. `place` is the setting `encoder`."""
    return Encoder(encoder_folder(place))


def encode(prepared: list[str], place: str = HUB) -> Packed:
    return load_encoder(place).encode(prepared)
