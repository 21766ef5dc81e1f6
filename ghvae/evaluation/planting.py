"""Plant a change in real segments, by replacing a share of their posts with strongly felt ones."""

from typing import NamedTuple

import polars as pl

RAMP_DAYS = 14
LARGEST_SHARE = 0.95


class Change(NamedTuple):
    sign: int  # of the change in polarity; 0 polarises, and keeps the mean
    days_to_catch: int
    days_to_rise: int = 1
    lasts: bool = True


CHANGES = {
    "fall": Change(-1, 3),
    "rise": Change(1, 3),
    "slow fall": Change(-1, RAMP_DAYS + 3, RAMP_DAYS),
    "one-day fall": Change(-1, 1, lasts=False),
    "polarisation": Change(0, 3),
}


def shares(segments: pl.DataFrame, size: float) -> pl.DataFrame:
    """For each topic and change, the share of posts that moves a day by `size` ordinary deviations.

    A change that a topic has no room for, such as a rise from all-positive, is left out.
    """
    count = pl.col("n_scored")

    def describe(name: str) -> list[pl.Expr]:
        mean = (pl.col(f"sum_{name}") / count).sort_by("day")
        # Differences between neighbours ignore slow changes, and their median ignores events.
        deviation = mean.diff().abs().median() * 1.4826 / 2**0.5
        within = pl.col(f"sum_{name}_sq").sum() / count.sum() - mean.mean() ** 2
        sampling = (within.clip(0) / count.median()).sqrt()
        return [
            mean.mean().alias(name),
            pl.max_horizontal(deviation, sampling).alias(f"{name}_unit"),
        ]

    topics = segments.group_by("topic").agg(*describe("polarity"), *describe("intensity"))
    frames = []
    for name, change in CHANGES.items():
        moved = "polarity" if change.sign else "intensity"
        amount = size * pl.col(f"{moved}_unit")
        room = ((change.sign or 1) - pl.col(moved)).abs()
        frames.append(
            topics.select("topic", change=pl.lit(name), amount=amount, share=amount / room)
        )
    return pl.concat(frames).filter(pl.col("share").is_between(1e-9, LARGEST_SHARE))


def plant(segments: pl.DataFrame, change: Change) -> pl.DataFrame:
    """`segments` also has `share`, and `first_day`, on which the change begins."""
    age = (pl.col("day") - pl.col("first_day")).dt.total_days()
    course = ((age + 1) / change.days_to_rise).clip(0, 1) if change.lasts else age == 0
    share, count = pl.col("share") * course, pl.col("n_scored")
    # The new posts are at -1 or 1. To polarise, they are mixed so that they have the day's mean.
    polarity = count * change.sign if change.sign else pl.col("sum_polarity")
    replaced = {
        "sum_polarity": polarity,
        "sum_intensity": count,
        "sum_polarity_sq": count,
        "sum_intensity_sq": count,
        "sum_cross": polarity,
    }
    return segments.with_columns(
        **{name: (1 - share) * pl.col(name) + share * total for name, total in replaced.items()}
    )
