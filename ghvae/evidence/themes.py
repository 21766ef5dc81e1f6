"""What an event is about: its title, and the standing themes that gained posts in it."""

import numpy as np
import polars as pl

from ghvae.evidence.change import Row
from ghvae.evidence.examples import quotable, quoted
from ghvae.evidence.terms import Term
from ghvae.themes.titles import title_posts

THEMES = 5
MIN_POSTS, MIN_SHARE = 3, 0.02

_DURING = pl.col("during")


def theme_rows(sample: pl.DataFrame, leading: str | None = None) -> list[Row]:
    """The `leading` theme first, then those whose share grew most."""
    posts = sample.drop_nulls("text")
    n_during, n_before = (max(len(posts.filter(during=side)), 1) for side in (True, False))
    members = posts.explode("themes").drop_nulls("themes").unnest("themes")
    rows = []
    for (theme_id, title), own in members.group_by("theme_id", "title"):
        during = own.filter(_DURING)
        if len(during) >= max(MIN_POSTS, MIN_SHARE * n_during * (theme_id != leading)):
            typical = during.sort(-pl.col("fit") * quotable(), "id").row(0, named=True)
            figures = {
                "item": title,
                "theme_id": theme_id,
                "before": (len(own) - len(during)) / n_before,
                "during": len(during) / n_during,
                "sentiment": during["sentiment"].mean(),
                "item_posts": len(during),
                "example": typical["text"],
            }
            rows.append(quoted(typical) | figures)
    rows.sort(key=lambda r: (r["theme_id"] != leading, r["before"] - r["during"], r["theme_id"]))
    return rows[:THEMES]


def title_of_change(sample: pl.DataFrame, terms: list[Term]) -> list[Row]:
    """From the posts that pull the way of the change, and most from those with rising terms."""
    during, pull = sample["during"].to_numpy(), sample["pull"].fill_null(0).to_numpy()
    rising = [term for term in terms if term.strength > 0 and pull[term.posts & during].sum() > 0]
    # n near-copies count as the root of n, and a title is chosen among distinct texts.
    weight = during * np.sqrt(
        pull.clip(0) / sample.select(pl.len().over("group"))["len"].to_numpy()
    )
    if rising:
        weight *= sum(term.strength * term.posts for term in rising)
    posts = sample.with_columns(weight=weight)
    return title_rows(posts, sample, [])


def title_rows(posts: pl.DataFrame, sample: pl.DataFrame, words: list[str]) -> list[Row]:
    title = title_posts(posts, sample.filter(~_DURING)["text"], words)
    return [quoted(posts.row(title.row, named=True)) | {"item": title.text}] if title else []
