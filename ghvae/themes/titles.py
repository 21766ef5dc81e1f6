"""Title a group of posts with the clause, from one of them, that best tells them from the usual."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from ghvae.sentiment.cleaning import clean
from ghvae.themes.settings import MAX_TITLE
from ghvae.themes.words import NEGATIONS, post_terms, stop_words

MOST_POSTS, MOST_BACKGROUND, TEXT_LENGTH = 200, 2_000, 600  # these bound the work
# The next ones were chosen by reading the titles of real incidents and themes.
PADDING = 0.06  # the share of its score that a clause loses for each word that tells nothing
FURTHER = 0.75  # the worth of each further telling word, beside the one before
BYTES = 500  # a clause of this length would lose two thirds of its score
FULL_PHRASE = 4  # words; a shorter clause is seldom a statement
PART, CUT_SHORT = 0.85, 0.6  # the worth of a part of a sentence, and of a clause that is cut
NEGATED = 0.25  # the gain of a clause that says what does not work, if most of the posts do

_NOT_WORDS = r"(?:https?://|www\.)\S+|\S*@\S+:?|^RT\b|<\w+>|\[\w+\]"
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=\w\w[.!?])(?=[A-Z])|[\n|。！？]+|\.{2,}|\s[-–—]+\s")
_CLAUSE_END = re.compile(r"(?<=[,;:])\s+|(?<=[，、；：])|\s+(?=(?:and|but|so|because|which)\s)")
_LEADING = re.compile(r"^(?:[^\w$#\"¿¡(]+|(?:and|but|so|because|which|also)\b)+", re.IGNORECASE)
_TRAILING = re.compile(r"[^\w?%$€)\"\u0900-\u0e7f]+$")
_DANGLING = re.compile(r"\b(?:the|an?|my|is|are|was|to|of|for|with|and|that)$")
_ENDING = r"^(.{2,}?)(?:(?:(g)g|(p)p|(n)n)(?:ing|ed)|(.)(?:ing|ed|es|e|s))$"  # "logged" is "log"
_NEGATION = rf"(?i)\b(?:{'|'.join(sorted(NEGATIONS))}|unable|wont|doesnt)\b"


class Title(NamedTuple):
    text: str
    row: int  # of the post that it quotes


def title_posts(
    posts: pl.DataFrame, background: pl.Series, words: Sequence[str] = ()
) -> Title | None:
    """The posts' most telling clause, or None if they have no words.

    `posts` has `text`, and may have `language` and `weight`: how surely a post belongs.
    `background` has the texts of the topic's usual posts. The title holds the first of `words`, if
    any clause does.
    """
    return Titler(background).title(posts, words)


class Titler:
    """Titles many groups against one background."""

    def __init__(self, background: pl.Series) -> None:
        texts = background.drop_nulls()
        texts = texts.gather_every(len(texts) // MOST_BACKGROUND + 1).str.head(TEXT_LENGTH)
        self._usual = stems(texts).explode().alias("stem").value_counts(name="usual")
        self._n_usual = len(texts)

    def title(self, posts: pl.DataFrame, words: Sequence[str] = ()) -> Title | None:
        posts = _prepared(posts)
        found = [
            (row, *clause)
            for row, text in posts.select("row", "text").rows()
            for clause in _clauses(text)
        ]
        if not found:
            return None
        clauses = pl.DataFrame(found, ["row", "clause", "worth"], orient="row").join(
            posts.select("row", "language", "weight"), on="row", maintain_order="left"
        )
        leading = set(stems(pl.Series(words[:1])).explode()) if words else set()
        text, row = self._scored(clauses, posts, leading).select("clause", "row").row(0)
        return Title(text[0].upper() + text[1:] if text.split()[0].islower() else text, row)

    def _scored(
        self, clauses: pl.DataFrame, posts: pl.DataFrame, leading: set[str]
    ) -> pl.DataFrame:
        """The clauses, best first."""
        telling = self._telling(posts)
        slight = 0.1 * max(telling.values(), default=0)
        own = stems(clauses["clause"], clauses["language"]).to_list()
        told = [sorted((telling.get(stem, 0.0) for stem in words), reverse=True) for words in own]
        clauses = clauses.with_columns(
            told=pl.Series(
                [sum(value * FURTHER**n for n, value in enumerate(values)) for values in told],
                dtype=pl.Float64,
            ),
            padding=pl.Series([sum(value <= slight for value in values) for values in told]),
            named=pl.Series([not leading.isdisjoint(words) for words in own]),
        )
        if clauses["named"].any():
            clauses = clauses.filter("named")
        text = pl.col("clause")
        # Scripts without spaces have about a word in every six bytes.
        spaced = text.str.to_lowercase().str.split(" ")
        words = pl.max_horizontal(spaced.list.len(), text.str.len_bytes() // 8)
        negated = posts["text"].str.contains(_NEGATION).mean()
        score = (
            (pl.col("told") + 1e-3)
            * (1 - PADDING) ** pl.col("padding")
            * (words / FULL_PHRASE).clip(upper_bound=1)
            * (1 + NEGATED * pl.lit(negated) * text.str.contains(_NEGATION))
            * (spaced.list.n_unique() / spaced.list.len()) ** 2  # "bad bad bad"
            * (text.str.len_bytes() / -BYTES).exp()
            * pl.col("worth")
            * pl.col("weight").sqrt()
        )
        return clauses.with_columns(score=score.round(9)).sort(
            "score", descending=True, maintain_order=True
        )

    def _telling(self, posts: pl.DataFrame) -> dict[str, float]:
        """Each word's part in the divergence of these posts from the usual ones."""
        weight = pl.col("weight")
        # A word's heaviest post is left out, so that no post vouches for its own words.
        share = (weight.sum() - weight.max()) / posts["weight"].sum()
        usual = (pl.col("usual").fill_null(0) + 2) / (self._n_usual + 200)
        return dict(
            posts.select("weight", stem=stems(posts["text"], posts["language"]))
            .explode("stem")
            .drop_nulls("stem")
            .group_by("stem")
            .agg(share=share)
            .join(self._usual, on="stem", how="left")
            .select("stem", telling=pl.col("share") * (pl.col("share") / usual).clip(1).log())
            .rows()
        )


def stems(texts: pl.Series, languages: pl.Series | None = None) -> pl.Series:
    """Each post's distinct words without their endings, as a list."""
    word = pl.element().str.strip_prefix("#")
    stem = (
        pl.when(word.str.contains(r"^\p{Hangul}"))
        .then(word.str.head(2))
        .when(word.str.contains(r"\d"))  # codes that begin alike are not one word
        .then(word)
        .otherwise(word.str.replace(_ENDING, "${1}${2}${3}${4}${5}").str.head(5))
    )
    return post_terms(texts, languages).list.eval(stem).list.unique(maintain_order=True)


def _prepared(posts: pl.DataFrame) -> pl.DataFrame:
    """The surest posts, each text once."""
    defaults = {"language": pl.lit(None, pl.String), "weight": pl.lit(1.0)}
    posts = (
        posts.with_columns(**{name: value for name, value in defaults.items() if name not in posts})
        .with_columns(row=pl.int_range(pl.len()))
        .filter(pl.col("text").is_not_null(), pl.col("weight") > 0)
    )
    # Among equals, posts are drawn evenly from first to last.
    spread = (pl.col("row") * 0.618034) % 1
    posts = posts.sort(-pl.col("weight"), spread).head(MOST_POSTS).sort("row")
    texts = clean(posts["text"].str.head(TEXT_LENGTH)).str.replace_all(_NOT_WORDS, "\n")
    return posts.with_columns(text=texts).unique("text", keep="first", maintain_order=True)


def _clauses(text: str) -> Iterator[tuple[str, float]]:
    """The runs of clauses within a sentence that fit in a title, each with its worth."""
    for sentence in _SENTENCE_END.split(text):
        pieces = _CLAUSE_END.split(" ".join(sentence.split()))
        for first in range(len(pieces)):
            for last in range(first, min(first + 4, len(pieces))):
                run = re.sub(r"(?<=[，、；：]) ", "", " ".join(pieces[first : last + 1]))
                run = _TRAILING.sub("", _LEADING.sub("", run))
                if len(run) > MAX_TITLE:
                    if last == first:
                        yield from _excerpts(run)
                    break
                if re.search(r"[^\W\d]", run):
                    whole = first == 0 and last == len(pieces) - 1
                    yield run, CUT_SHORT if _DANGLING.search(run) else 1.0 if whole else PART


def _excerpts(clause: str) -> Iterator[tuple[str, float]]:
    """The start and the end of a clause that is too long, cut between words where it has any."""
    start = clause[: MAX_TITLE - 1].split(" ")
    start = start[:-1] or start
    while len(start) > 1 and start[-1].lower() in stop_words():
        start.pop()
    yield " ".join(start) + "…", CUT_SHORT
    end = clause[1 - MAX_TITLE :].split(" ")
    yield "…" + " ".join(end[1:] or end), CUT_SHORT**2
