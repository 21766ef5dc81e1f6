"""Find the days with a hole in their data, such as an export that ends at 09:00.

Mood follows the clock, so a part of a day must not be compared with whole ones. A day has a hole if
it has too few posts, and a run of empty hours that neither habit nor a quiet day accounts for.
"""

from datetime import time

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS

HOURS = 24
# Missing a share s of a day moves its mean by up to sin(pi s) / (pi - pi s) of the daily swing:
# about a quarter and a half for these. A cut at the end is usually mended soon, so less is enough.
MIN_SHARE_AT_END, MIN_SHARE_WITHIN = 0.2, 0.4
MIN_MISSING = 12  # posts; by chance, so many are missing somewhere on one day in e^12 / 24 = 7,000
MAX_CHANCE = 1e-3  # that a quiet day's few posts all avoid those hours
MAX_HABIT = 0.1  # the share of days with such a hole; under the one in seven of a Sunday
NEARLY_EMPTY = 0.2  # since a weekend's silence begins and ends an hour or two earlier or later
ROWS_AT_ONCE = 200_000

Ints = NDArray[np.int64]


def incomplete_days(segments: pl.DataFrame, timezone: str) -> pl.DataFrame:
    """The `topic` and `day` of each. `segments` are those with enough posts to be judged."""
    ends = (
        pl.col("day")
        .dt.combine(time(23, 30))
        .dt.replace_time_zone(timezone, ambiguous="latest", non_existent="null")
    )
    last_hour = ends.dt.convert_time_zone("UTC").dt.hour().fill_null(HOURS - 1)
    known = segments.drop_nulls("hour_bits").sort("topic", "day").with_columns(last_hour=last_hour)
    group = pl.int_range(pl.len()).first().over("topic") // ROWS_AT_ONCE
    found = [own[_with_holes(own)] for _, own in known.group_by(group)]
    return pl.concat([known.clear(), *found]).select("topic", "day")


def _with_holes(segments: pl.DataFrame) -> Ints:
    """Row numbers. Each day is held against the topic's days in the window before it."""
    bits = segments["hour_bits"].to_numpy().astype(np.int64)
    posts = segments["n_posts"].to_numpy()
    # Topics are laid end to end on one time line, too far apart to share a window.
    position = segments["topic"].rle_id().cast(pl.Int64) * 2**32 + segments["day"].cast(pl.Int64)
    first = np.searchsorted(position.to_numpy(), position.to_numpy() - WINDOW_DAYS)
    rows = np.flatnonzero(np.arange(len(bits)) - first >= MIN_SEGMENTS)

    def window_sum(values: NDArray, rows: Ints) -> NDArray:
        totals = np.append(0, values.cumsum())
        return totals[rows] - totals[first[rows]]

    usual = np.exp(window_sum(np.log(posts), rows) / (rows - first[rows]))
    missing_share = 1 - posts[rows] / usual
    short = missing_share > MIN_SHARE_AT_END / 2
    rows, missing_share = rows[short], missing_share[short]

    # An hour whose Poisson rate is r has a post on 1 - e^-r of the days. One unseen empty day keeps
    # the rate finite, so a busy hour's is understated.
    days = rows - first[rows]
    rates = [-np.log1p(-window_sum(bits >> hour & 1, rows) / (days + 1)) for hour in range(HOURS)]
    missing, hole = _largest_hole(bits[rows], rates)
    share = missing / np.sum(rates, axis=0)
    at_end = hole >> segments["last_hour"].to_numpy()[rows] & 1
    suspect = (
        (missing >= MIN_MISSING)
        & (share >= np.where(at_end, MIN_SHARE_AT_END, MIN_SHARE_WITHIN))
        & (missing_share > share / 2)
        & ((1 - share) ** posts[rows] < MAX_CHANCE)
    )
    unusual = [
        row
        for row, hours in zip(rows[suspect], hole[suspect], strict=True)
        if _habit(bits[first[row] : row], hours) <= MAX_HABIT
    ]
    return np.array(unusual, np.int64)


def _habit(earlier: Ints, hole: int) -> float:
    """The share of earlier days on which nearly all of the hole's usual hours were empty too."""
    seen = (earlier & hole)[:, None] >> np.arange(HOURS) & 1
    weight = seen.mean(0)
    return float(np.mean(seen @ weight <= NEARLY_EMPTY * weight.sum()))


def _largest_hole(bits: Ints, rates: list[NDArray]) -> tuple[NDArray, Ints]:
    """Each day's run of empty hours with the most posts expected: their number, and its bits."""
    most, run = np.zeros((2, len(bits)))
    hole, run_bits = np.zeros((2, len(bits)), np.int64)
    for hour in [*range(HOURS)] * 2:  # twice round, since the home's day need not be UTC's
        empty = bits >> hour & 1 == 0
        run = (run + rates[hour]) * empty
        run_bits = (run_bits | 1 << hour) * empty
        hole = np.where(run > most, run_bits, hole)
        most = np.maximum(run, most)
    return most, hole
