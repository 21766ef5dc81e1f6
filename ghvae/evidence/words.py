"""Posts as words: what terms and near-copies are both found from."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

Ints = NDArray[np.int64]

BREAK = "."  # stands for any punctuation, and ends every post, so that no phrase crosses either
NUMBER = "0"
NEGATIONS = frozenset(
    {"no", "not", "never", "cannot", "cant", "dont", "without"}
    | {f"{verb}n't" for verb in ("ca", "wo", "do", "does", "did", "is", "are", "was", "were")}
    | {f"{verb}n't" for verb in ("has", "have", "could", "would", "should")}
)

# These scripts put no space between words, so each character is a token and terms are grown.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}"
_LETTER = rf"[\w--[{_UNSPACED}_\u{{fe0f}}\u{{200d}}]]"
_TOKEN = rf"[{_UNSPACED}]\p{{M}}*|[#$]?{_LETTER}+(?:['-]{_LETTER}+)*|\p{{Extended_Pictographic}}|\."
_DEBRIS = (
    r"(?:https?://|www\.|pic\.twitter\.com/)[!-~]*…?"
    r"|\brt @\w+:?|//@[^:：\s]+[:：]|@[\w.@-]+"
    rf"|[#$]?{_LETTER}*…$"  # a repost is cut off in mid-word
    r"|&#?\w+;|o?网页链接|展开全文c?|转发微博|l\S{1,30}的(?:微博|秒拍)视频"
)


@cache
def stop_words() -> frozenset[str]:
    listed = files(__package__).joinpath("stop_words.txt").read_text(encoding="utf-8")
    return frozenset(listed.split())


@dataclass(frozen=True)
class Words:
    """The tokens of all posts, end to end."""

    n_posts: int
    vocabulary: list[str]  # sorted, so that a token's number does not depend on the posts' order
    unspaced: NDArray[np.bool_]  # by token
    tokens: Ints
    posts: Ints  # the post of each position

    @classmethod
    def of(cls, texts: pl.Series) -> "Words":
        text = (
            pl.col("text")
            .fill_null("")
            .str.to_lowercase()
            .str.replace_all(_DEBRIS, " . ")
            .str.normalize("NFKC")
            .str.replace_all("’", "'", literal=True)
            .str.replace_all(r'[,;:!?()\[\]"“”|/\r\n。、【】《》]', BREAK)
        )
        token = pl.col("token")
        flat = (
            pl.DataFrame({"text": texts})
            .select(token=(text + BREAK).str.extract_all(_TOKEN))
            .with_row_index("post")
            .explode("token")
            .with_columns(token.str.replace(r"^[#$]?\d[\d-]*[a-z]{0,2}$", NUMBER))
        )
        vocabulary = flat["token"].unique().sort()
        return cls(
            n_posts=len(texts),
            vocabulary=vocabulary.to_list(),
            unspaced=vocabulary.str.contains(f"^[{_UNSPACED}]").to_numpy(),
            tokens=flat["token"]
            .cast(pl.Enum(vocabulary))
            .to_physical()
            .to_numpy()
            .astype(np.int64),
            posts=flat["post"].to_numpy().astype(np.int64),
        )

    def among(self, words: frozenset[str] | set[str]) -> NDArray[np.bool_]:
        """For each token of the vocabulary, whether it is one of the words."""
        return np.array([word in words for word in self.vocabulary], dtype=bool)

    def incidence(self, posts: Ints, features: Ints) -> tuple[sparse.csr_array, Ints]:
        """Which post holds which feature, as 0 or 1, and the feature of each column."""
        names, columns = np.unique(features, return_inverse=True)
        held = sparse.csr_array(
            (np.ones(len(posts), dtype=np.float32), (posts, columns)),
            shape=(self.n_posts, len(names)),
        )
        held.data[:] = 1
        return held, names
