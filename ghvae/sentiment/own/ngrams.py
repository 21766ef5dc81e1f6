"""Texts as hashed n-grams of words and characters. Characters serve any script, and misspellings.

Saved scorers rest on these hashes, so they are plain arithmetic that no library's upgrade changes.
They also take a tenth of the time of scikit-learn's.
"""

import zlib

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

BITS = 20
N_COLUMNS = 1 << BITS
CHARACTER_GRAMS = range(2, 6)
MAX_CHARACTERS = 2_000  # of a text that count

_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w'--[\p{Han}\p{Hiragana}\p{Katakana}]]+|[^\w\s]"
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, for Fibonacci hashing


def ngrams(texts: pl.Series) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Which text holds which n-gram, as 0 or 1: those of words, and those of characters."""
    plain = (
        texts.str.head(MAX_CHARACTERS)
        .str.to_lowercase()
        .str.replace_all(r"https?://\S+", "http")
        .str.replace_all(r"\d", "0")
        .str.replace_all(r"\s+", " ")
    )
    words = plain.str.extract_all(_WORD)
    flat = words.explode(empty_as_null=False)
    distinct = flat.unique()
    codes = pl.Series([zlib.crc32(word.encode()) for word in distinct.to_list()], dtype=pl.UInt32)
    word_codes = flat.replace_strict(distinct, codes, return_dtype=pl.UInt32).to_numpy()
    padded = " " + plain + " "
    characters = np.frombuffer("".join(padded.to_list()).encode("utf-32-le"), dtype="<u4")
    return (
        _held(word_codes, words.list.len().to_numpy(), range(1, 3)),
        _held(characters, padded.str.len_chars().to_numpy(), CHARACTER_GRAMS),
    )


def _held(codes: NDArray[np.uint32], lengths: NDArray[np.uint32], sizes: range) -> sparse.csr_array:
    """`codes` are the texts' symbols end to end, and `lengths` says how many each text has."""
    rows = np.repeat(np.arange(len(lengths), dtype=np.uint64), lengths)
    hashes = np.zeros(len(codes), dtype=np.uint64)
    cells = []
    for last in range(sizes[-1]):
        hashes = (hashes[: len(codes[last:])] + codes[last:] + np.uint64(1)) * _GOLDEN
        if last + 1 in sizes:
            first_rows = rows[: len(hashes)]
            cell = first_rows << np.uint64(BITS) | hashes >> np.uint64(64 - BITS)
            cells.append(cell[first_rows == rows[last:]])
    found = np.sort(np.concatenate(cells)).astype(np.int64)
    found = found[np.diff(found, prepend=-1) > 0]
    starts = np.searchsorted(found, np.arange(len(lengths) + 1) << BITS)
    columns = (found & N_COLUMNS - 1).astype(np.int32)
    ones = np.ones(len(found), dtype=np.float32)
    return sparse.csr_array(
        (ones, columns, starts.astype(np.int32)), shape=(len(lengths), N_COLUMNS)
    )
