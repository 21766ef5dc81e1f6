"""The posts to quote: those that carry the change, and those of most reach."""

import numpy as np
import polars as pl

from ghvae.evidence.change import Row
from ghvae.evidence.terms import Term
from ghvae.sentiment.cleaning import clean
from ghvae.themes.copies import group_copies
from ghvae.themes.words import Words

EXAMPLES, WIDEST = 5, 3
SHORT_LENGTH, USUAL_LENGTH = 60, 200  # characters
WITHOUT_TERMS = 0.1  # the appeal of a post with no rising term, beside 1 for the strongest term


def with_readable_posts(evidence: pl.DataFrame) -> pl.DataFrame:
    """The quoted posts as their readers saw them, without the source's entities and tags."""
    quoted = evidence.select(
        pl.when(pl.col("kind").is_in(["post", "reach"])).then("item"), "example"
    )
    return evidence.with_columns(
        pl.coalesce(clean(texts).replace("", None), texts.name) for texts in quoted
    )


def reach_rows(widest: pl.DataFrame) -> list[Row]:
    posts = widest.unique("text", keep="first", maintain_order=True).head(WIDEST)
    return [quoted(post) for post in posts.iter_rows(named=True)]


def example_rows(sample: pl.DataFrame, terms: list[Term], two_sided: bool) -> list[Row]:
    """Posts that pull the way of the change and use its terms, no two of them alike."""
    rising = [term for term in terms if term.strength > 0]
    posts = (
        sample.with_row_index()
        .filter("during")
        .with_columns(copies=pl.len().over("group"))
        .with_columns(share=pl.col("copies") / pl.len())
        .filter(pl.col("text").is_not_null(), pl.col("pull") > 0)
        .unique("group", keep="first", maintain_order=True)
    )
    holds = np.array([term.posts[posts["index"].to_numpy()] for term in rising], dtype=float)
    holds = holds.reshape(len(rising), len(posts))
    untold = np.array([term.strength / rising[0].strength for term in rising])
    # A long post holds more terms and a stronger score by its length alone.
    length = np.maximum(posts["text"].str.len_chars().to_numpy() / USUAL_LENGTH, 1)
    appeal = np.sqrt(posts["pull"].to_numpy() * posts["copies"].to_numpy()) / length
    # Where most of these posts use the terms, the others are the usual chatter.
    if 2 * posts["copies"].to_numpy() @ holds.any(axis=0) > posts["copies"].sum():
        appeal *= holds.any(axis=0)
    positive = posts["sentiment"].fill_null(0).to_numpy() > 0

    rows: list[Row] = []
    for turn in range(min(EXAMPLES, int(np.count_nonzero(appeal)))):
        score = appeal * (WITHOUT_TERMS + untold @ holds)
        camp = score * (positive == bool(turn % 2))
        best = int((camp if two_sided and camp.any() else score).round(9).argmax())
        post = posts.row(best, named=True)
        rows.append(quoted(post) | {"during": post["share"] if post["copies"] > 1 else None})
        appeal[best] = 0
        untold *= 1 - holds[:, best] / 2
    return rows


def named_rows(named: pl.DataFrame, words: list[str]) -> list[Row]:
    """Of the posts that an alarm named, those with most of its words, no two of them alike."""
    text = pl.col("text").str.to_lowercase()
    held = sum(text.str.contains(word, literal=True) / rank for rank, word in enumerate(words, 1))
    posts = (
        named.with_columns(group=group_copies(Words.of(named["text"], named["language"])))
        .sort(-(WITHOUT_TERMS + held) * quotable(), maintain_order=True)
        .unique("group", keep="first", maintain_order=True)
    )
    return [quoted(post) for post in posts.head(EXAMPLES).iter_rows(named=True)]


def quotable() -> pl.Expr:
    """1 for a post of a good length. A shorter one says too little, and a longer one too much."""
    length = pl.col("text").str.len_chars()
    return pl.min_horizontal(length / SHORT_LENGTH, 1, USUAL_LENGTH / length)


def quoted(post: Row) -> Row:
    return {
        "item": post["text"],
        "sentiment": post["sentiment"],
        "post_id": post["id"],
        "post_url": post["url"],
        "post_reach": post["reach"],
    }
