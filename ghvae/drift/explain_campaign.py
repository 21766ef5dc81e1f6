"""Tell a campaign from a change of mood: near-copies, and authors who are suddenly busy."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ghvae.drift.explain_words import BREAK, Ints, Words

SIMILARITY = 0.5  # near-copies share at least this much of their word pairs (Jaccard)
BURST_POSTS = 3
BURST_SHARE = 0.004
BURST_GROWTH = 4
_CHUNK = 256  # posts compared with all others at once, which bounds the memory


@dataclass(frozen=True)
class Bursts:
    """The posts of those authors, or groups of near-copies, that burst on their day."""

    groups: int
    before: float | None
    during: float
    sentiment: float | None
    of_change: float
    reposts: bool


def group_copies(words: Words) -> Ints:
    """For each post, the first post that it is a near-copy of, or itself."""
    spoken = ~words.among({BREAK})[words.tokens]
    tokens, posts = words.tokens[spoken], words.posts[spoken]
    size = len(words.vocabulary)
    # A post's first word pairs with nothing, which gives a post of one word a pair too.
    previous = np.where(np.diff(posts, prepend=-1) == 0, np.roll(tokens, 1), size)
    pairs, _ = words.incidence(posts, previous * size + tokens)
    lengths = np.diff(pairs.indptr)
    transposed = pairs.T.tocsr()

    group = np.full(words.n_posts, -1)
    for start in range(0, words.n_posts, _CHUNK):
        chunk = start + np.flatnonzero(group[start : start + _CHUNK] < 0)
        shared = (pairs[chunk] @ transposed).tocoo()
        post, other = chunk[shared.row], shared.col
        union = lengths[post] + lengths[other] - shared.data
        alike = (other > post) & (shared.data >= SIMILARITY * union)
        leaders, firsts = np.unique(post[alike], return_index=True)
        # Copies join a leader and never each other, or unlike posts would chain into one group.
        for leader, copies in zip(leaders, np.split(other[alike], firsts)[1:], strict=True):
            if group[leader] < 0:
                group[copies[group[copies] < 0]] = leader
    return np.where(group < 0, np.arange(words.n_posts), group)


def find_bursts(sample: pl.DataFrame, by: str, change: float) -> Bursts | None:
    """Measure the groups of column `by` that take far more of a day, or of the event, than usual.

    A bot that posts every day is part of the background and is not counted. `change` is how far
    the mean of the column `value` moved. None where the event's posts lack the column.
    """
    group, earlier = pl.col(by), ~pl.col("during")
    if sample.filter("during")[by].is_null().all():
        return None
    on_day = pl.len().over(by, "day")
    day_size = pl.len().over("day")
    # A day before the event is held against the other such days, as an event's day is.
    elsewhere = earlier.sum().over(by) - on_day * earlier
    usual = elsewhere / (earlier.sum() - day_size * earlier).clip(lower_bound=1)

    def stands_out(posts: pl.Expr, among: pl.Expr) -> pl.Expr:
        enough = pl.max_horizontal(BURST_SHARE, BURST_GROWTH * usual)
        return (posts >= BURST_POSTS) & (posts / among >= enough)

    in_event = stands_out((~earlier).sum().over(by), (~earlier).sum())
    marked = sample.with_columns(
        burst=group.is_not_null() & (stands_out(on_day, day_size) | (in_event & ~earlier))
    )
    burst, value = pl.col("burst"), pl.col("value")
    before, during = (
        marked.filter(side)
        .select(
            groups=group.filter(burst).n_unique(),
            share=burst.mean(),
            sentiment=pl.col("sentiment").filter(burst).mean(),
            pull=value.mean() - value.filter(~burst).mean(),
            reposts=pl.col("text").filter(burst).str.starts_with("RT @").mean() > 0.5,
        )
        .row(0, named=True)
        for side in (earlier, ~earlier)
    )
    of_change = 0.0
    if during["pull"] is None:  # nothing but bursts
        of_change = 1.0
    elif change:
        # Busy authors may pull the same way on ordinary days, and that part is no change.
        of_change = during["pull"] / change - max(0.0, (before["pull"] or 0) / change)
    return Bursts(
        groups=during["groups"],
        before=before["share"],
        during=during["share"],
        sentiment=during["sentiment"],
        of_change=min(1.0, max(0.0, of_change)),
        reposts=bool(during["reposts"]),
    )
