"""The signal of terms: is a word far more common in today's negative posts than in earlier ones?

It catches a boycott or a broken feature that leaves the counts as they were.
"""

import polars as pl

from ghvae.detection.surge.calibration import Prior, Tail

BASELINE_DAYS = 28
POSTS_AN_HOUR = 10  # negative posts drawn from each hour, so that a huge topic costs no more
PRIOR = Prior(typical=Tail(4.0, 0.6), lightest=Tail(3.5, 0.4))
NO_BURSTS = pl.Schema(
    {"topic": pl.String, "day": pl.Date, "hour": pl.Int8, "score": pl.Float64, "term": pl.String}
).to_frame()


def bursts(posts: pl.DataFrame) -> pl.DataFrame:
    """Each hour's highest `score` and its `term`, from the day's posts up to that hour's end.

    `posts` has `topic`, `day`, `hour`, `terms`, and `is_new` for the days to be judged. The score
    is the root of Dunning's log-likelihood ratio. Posts with the same terms count once a day.
    """
    distinct = (
        posts.with_columns(pl.col("terms").list.sort())
        .filter(pl.col("terms").list.len() > 0)
        .group_by("topic", "day", "terms")
        .agg(pl.col("hour").min(), pl.col("is_new").first())
    )
    uses = distinct.explode("terms").select(
        "topic", "day", "hour", "is_new", term="terms", key=pl.struct("topic", "terms").hash()
    )
    totals = _so_far_and_before(distinct.with_columns(key=pl.col("topic").hash()), "topic")
    counts = _so_far_and_before(uses, "topic", "term").join(
        totals, on=["topic", "day", "hour"], suffix="_all"
    )
    now, before = pl.col("so_far"), pl.col("before")
    all_now, all_before = pl.col("so_far_all"), pl.col("before_all")
    share = (now + before) / (all_now + all_before)
    ratio = 2 * (
        _term(now, all_now * share)
        + _term(before, all_before * share)
        + _term(all_now - now, all_now * (1 - share))
        + _term(all_before - before, all_before * (1 - share))
    )
    return (
        counts.filter(now > all_now * share)
        .with_columns(score=ratio.clip(0).sqrt())
        .sort("score", "term", descending=[True, False])
        .unique(["topic", "day", "hour"], keep="first")
        .select("topic", "day", "hour", "score", "term")
    )


def _so_far_and_before(rows: pl.DataFrame, *names: str) -> pl.DataFrame:
    """For each new hour with rows of a `key`: those of its day so far, and of the days before."""
    hourly = (
        rows.group_by("key", "day", "hour")
        .agg(*(pl.col(name).first() for name in (*names, "is_new")), n=pl.len().cast(pl.Int64))
        .sort("key", "day", "hour")
    )
    # One sorted axis of keys and days, on which a search finds where each period begins.
    days_apart = 1_000_000
    place = pl.col("key").rle_id().cast(pl.Int64) * days_apart + pl.col("day").cast(pl.Int64)
    earlier = pl.col("n").cum_sum() - pl.col("n")
    at_day = earlier.gather(place.search_sorted(place, side="left"))
    at_baseline = earlier.gather(place.search_sorted(place - BASELINE_DAYS, side="left"))
    return (
        hourly.with_columns(so_far=pl.col("n").cum_sum() - at_day, before=at_day - at_baseline)
        .filter("is_new")
        .select(*names, "day", "hour", "so_far", "before")
    )


def _term(observed: pl.Expr, expected: pl.Expr) -> pl.Expr:
    return pl.when(observed > 0).then(observed * (observed / expected).log()).otherwise(0)
