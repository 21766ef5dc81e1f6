"""Posts as words: what terms and near-copies are both found from."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ghvae.sentiment import stop_words as lists
from ghvae.sentiment.cleaning import clean
from ghvae.sentiment.language import ENGLISH

if TYPE_CHECKING:
    from scipy import sparse

Ints = NDArray[np.int64]

BREAK = "."  # stands for any punctuation, and ends every post, so that no phrase crosses either
NUMBER = "0"
NEGATIONS = frozenset(
    {"no", "not", "never", "cannot", "cant", "dont", "without"}
    | {f"{verb}n't" for verb in ("ca", "wo", "do", "does", "did", "is", "are", "was", "were")}
    | {f"{verb}n't" for verb in ("has", "have", "could", "would", "should")}
    | {"tidak", "tak", "gak", "ga", "nggak", "belum", "nicht", "kein", "keine", "niet", "geen"}
    | {"não", "nunca", "pas", "jamais", "non", "nie", "inte", "ikke", "не", "нет"}
    | {"ne", "değil", "không", "नहीं", "لا"}
)
# The lists of stop words were made for documents. Posts have filler of their own, and in a post
# "down" is news. The Chinese list has characters that begin words such as 无法 and 下载.
_FILLER = frozenset(
    """rt via im ive thats just like get gets got getting go going gonna will can may might must
    also still even really now since one us said say says see think make made hi hey oh ok yes pm
    yg nya aja untuk di ya sih nih jadi udah udh kalo bgt banget""".split()  # noqa: SIM905
)
_NOT_STOP_WORDS = frozenset({"down", *"不人无小好打下上起用看比同据距向如使随致自可到来去得给一有"})
LANGUAGE_SHARE = 0.05  # of some posts, from which a language's stop words apply to them all

# These scripts put no space between words, so each character is a token and terms are grown.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_KATAKANA = r"\p{Katakana}ー"  # a run of these is one borrowed word
_LETTER = rf"[\w--[{_UNSPACED}{_KATAKANA}_\u{{fe0f}}\u{{200d}}]]"
_TOKEN = (
    rf"[{_UNSPACED}]\p{{M}}*|[{_KATAKANA}]{{2,}}|[#$]?{_LETTER}+(?:['-]{_LETTER}+)*"
    r"|\p{Extended_Pictographic}|\."
)
_ELIDED = r"(?-u:\b)(?:[cdjlmnst]|qu|dell|all)'([aeiouhéèêà])"  # French and Italian: l'application
_DEBRIS = (
    r"(?:https?://|www\.|pic\.twitter\.com/)[!-~]*…?|(?-u:\b)https?(?-u:\b)"
    r"|(?-u:\b)rt @\w+:?|//@[^:：\s]+[:：]|@[\w.@-]+"
    r"|&#?\w+;|o?网页链接|展开全文c?|转发微博|l\S{1,30}的(?:微博|秒拍)视频"
)
_CUT_OFF = rf"(?:[#$]?{_LETTER}*|https?://\S*)…$"  # a repost ends in mid-word
_NUMERAL = r"^[#$]?\d[\d-]*[a-z]{0,2}$"


@cache
def stop_words(*languages: str) -> frozenset[str]:
    """Those of the languages, and of English, which turns up in posts of every language."""
    listed = _FILLER.union(*map(lists.stop_words, (ENGLISH, *languages)))
    return listed - _NOT_STOP_WORDS


def post_terms(texts: pl.Series, languages: pl.Series | None = None) -> pl.Series:
    """Each post's distinct words that say something, as a list; for Chinese, pairs of characters.

    `languages` is `posts.language`, which chooses the stop words. The result for a post does not
    depend on the other posts.
    """
    if languages is None:
        languages = pl.repeat(None, len(texts), dtype=pl.String, eager=True)
    # Most of what stands between spaces recurs, so the costly patterns see each piece only once.
    pieces = (
        pl.DataFrame({"piece": _written(texts), "language": languages.cast(pl.String)})
        .with_row_index("post")
        .with_columns(pl.col("piece").str.replace_all("\n", " ", literal=True).str.split(" "))
        .explode("piece")
        .filter(pl.col("piece").str.len_bytes() > 1, ~pl.col("piece").str.starts_with("http"))
    )
    terms = _piece_terms(pieces["piece"].unique())
    found = pieces.join(terms, on="piece", maintain_order="left_right")
    if own := [(code, w) for code in found["language"].unique() for w in _own_stop_words(code)]:
        stop = pl.DataFrame(own, schema=["language", "term"], orient="row")
        found = found.join(stop, on=["language", "term"], how="anti", maintain_order="left")
    found = found.unique(["post", "term"], maintain_order=True)
    grouped = found.group_by("post").agg(terms="term")
    posts = pl.DataFrame({"post": pl.int_range(len(texts), dtype=pl.UInt32, eager=True)})
    return posts.join(grouped, on="post", how="left", maintain_order="left")["terms"].fill_null([])


def _piece_terms(pieces: pl.Series) -> pl.DataFrame:
    """A row a `piece` and `term` of it."""
    token = pl.col("token")
    says_nothing = token.is_in([*stop_words("zh", "ja"), *NEGATIONS]) | token.str.contains(_NUMERAL)
    # A break, and one Latin letter, have one byte. A break ends each piece, and so each pair.
    word = pl.when(~says_nothing & (token.str.len_bytes() > 1)).then(token)
    unspaced = pl.col("unspaced")
    pair = pl.when(unspaced.shift(-1)).then(pl.col("word") + pl.col("word").shift(-1))
    return (
        pl.DataFrame({"piece": pieces, "token": _tokens(pieces)})
        .explode("token")
        .with_columns(word=word, unspaced=token.str.contains(f"^[{_UNSPACED}]"))
        .select("piece", term=pl.when(unspaced).then(pair).otherwise("word"))
        .drop_nulls()
    )


def _own_stop_words(language: str | None) -> frozenset[str]:
    return lists.stop_words(language) - stop_words() - _NOT_STOP_WORDS


def _written(texts: pl.Series) -> pl.Series:
    return clean(texts).str.replace(_CUT_OFF, " . ")


def _tokens(cleaned: pl.Series) -> pl.Series:
    """Each post's tokens, of which the last is a break."""
    text = (
        cleaned.fill_null("")
        .str.to_lowercase()
        .str.replace_all(_DEBRIS, " . ")
        .str.replace_all("i\u0307", "i", literal=True)  # the lower case of Turkish İ
        .str.replace_all(_ELIDED, "${1}")
        .str.normalize("NFKC")
        .str.replace_all(r'[,;:!?()\[\]"|/\r\n。、【】《》،؛؟।]', BREAK)
    )
    return (text + BREAK).str.extract_all(_TOKEN)


def _common_languages(languages: pl.Series | None) -> list[str]:
    if languages is None:
        return []
    counts = languages.alias("language").drop_nulls().value_counts()
    return sorted(counts.filter(pl.col("count") >= LANGUAGE_SHARE * languages.count())["language"])


@dataclass(frozen=True)
class Words:
    """The tokens of all posts, end to end."""

    n_posts: int
    vocabulary: list[str]  # sorted, so that a token's number does not depend on the posts' order
    unspaced: NDArray[np.bool_]  # by token
    tokens: Ints
    posts: Ints  # the post of each position
    stop_words: frozenset[str]  # of the languages that are common in these posts

    @classmethod
    def of(cls, texts: pl.Series, languages: pl.Series | None = None) -> "Words":
        cleaned = _written(texts)
        flat = (
            pl.DataFrame({"token": _tokens(cleaned)})
            .with_row_index("post")
            .explode("token")
            .with_columns(pl.col("token").str.replace(_NUMERAL, NUMBER))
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
            stop_words=stop_words(*_common_languages(languages)),
        )

    def among(self, words: frozenset[str] | set[str]) -> NDArray[np.bool_]:
        """For each token of the vocabulary, whether it is one of the words."""
        return np.array([word in words for word in self.vocabulary], dtype=bool)

    def incidence(self, posts: Ints, features: Ints) -> "tuple[sparse.csr_array, Ints]":
        """Which post holds which feature, as 0 or 1, and the feature of each column."""
        from scipy import sparse

        names, columns = np.unique(features, return_inverse=True)
        held = sparse.csr_array(
            (np.ones(len(posts), dtype=np.float32), (posts, columns)),
            shape=(self.n_posts, len(names)),
        )
        held.data[:] = 1
        return held, names
