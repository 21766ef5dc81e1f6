"""Is one of a post's words, or a theme that is followed, far more common now than before?"""

import numpy as np
import polars as pl

from ghvae.detection.breakout.posts import RECENT_DAYS, SPANS, THEME, Posts
from ghvae.detection.breakout.surprise import score, surprise

PRIOR_USES = 0.5  # Jeffreys' prior, so that a word which the baseline lacks has a share
AXIS = 2**34  # seconds or days that each term has to itself on one sorted axis


def score_terms(posts: Posts) -> pl.DataFrame:
    """For each `row` of the days to be judged, its best `term`, with its `score` and `span`."""
    uses = _independent_uses(posts)
    days = pl.DataFrame(list(posts.baselines.items()), ["day", "baseline"], orient="row")
    is_followed = pl.col("term").str.starts_with(THEME)
    words = _scored(uses, days, ~is_followed)
    # Whether a post is like a theme's examples is known only if it was embedded.
    followed = _scored(uses.filter("is_embedded"), days, is_followed, is_chosen=True)
    return (
        pl.concat([words, followed])
        .filter(pl.col("score") > 0, ~pl.col("muted"))
        .sort("score", "term", descending=[True, False])
        .unique("row", keep="first")
        .drop("muted")
    )


def _scored(
    uses: pl.DataFrame, days: pl.DataFrame, wanted: pl.Expr, is_chosen: bool = False
) -> pl.DataFrame:
    """A term that a person has chosen beforehand is not one of many that were tried."""
    tested = uses.filter(wanted).join(days, on="day")

    def before(column: str, *limits: np.ndarray) -> list[np.ndarray]:
        """Running counts for each tested use: of its term, of the muted among those, and of all."""
        values = uses[column].to_physical().to_numpy()
        offset = tested["number"].to_numpy() * AXIS
        axis = uses["number"].to_numpy() * AXIS + values
        axes = (axis, offset), (axis[uses["muted"].to_numpy()], offset), (np.sort(values), 0)
        return [np.stack([own.searchsorted(at + limit) for own, at in axes]) for limit in limits]

    day, baseline = (tested[name].to_physical().to_numpy() for name in ("day", "baseline"))
    usual, _, all_usual = np.subtract(*before("day", day - RECENT_DAYS, baseline))
    now, scores = tested["seconds"].to_numpy() + 1, []
    so_far, *earlier = before("seconds", now, *(now - span for span in SPANS))
    for start in earlier:
        # Shares are of all words, so that posts which are merely longer raise none.
        count, muted, of_all = so_far - start
        # What a muted theme mostly holds is muted too, though the theme misses some of it.
        ratio = np.where((all_usual > 0) & (2 * muted < count), of_all / all_usual.clip(1), 0)
        scores.append(surprise(count - muted - 1, usual + PRIOR_USES, ratio))
    best = score(np.max(scores, axis=0), 1 if is_chosen else of_all / RECENT_DAYS)
    return tested.select("row", "term", "muted").with_columns(
        score=best, span=np.take(SPANS, np.argmax(scores, 0))
    )


def _independent_uses(posts: Posts) -> pl.DataFrame:
    """The uses by term and time, less those of copies and those that an author only repeats."""
    facts = posts.rows.select("day", "seconds", "author", "muted", "is_copy", "is_embedded")
    uses = posts.uses.hstack(facts[posts.uses["row"]]).filter(~pl.col("is_copy"))
    repeated = (
        (pl.col("number").diff() == 0)
        & (pl.col("author") == pl.col("author").shift())
        & (pl.col("seconds").diff() < max(SPANS))
    )
    return (
        uses.with_columns(number=pl.col("term").rle_id().cast(pl.Int64))
        .sort("number", "author", "row")
        .filter(~repeated.fill_null(False))
        .sort("number", "row")
    )
