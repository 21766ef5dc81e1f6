"""When a home trains, and on how much."""

import math
from datetime import date, timedelta

import polars as pl

FIRST_TRAINING_DAYS = 28
HISTORY_DAYS = 364  # the most days of segments that a training reads
# A backfill with this much history also trains early, for its later days: see `early_training`.
EARLY_DAYS, EARLY_SEGMENTS = 56, 2_000


def is_due(when: str, first: date, last: date, trained: date | None, after_days: int) -> bool:
    """Whether to train on a history from `first` to `last`.

    `catch-up` gives a home its first training. `due` trains again after `after_days` of new data,
    `new-data` after any, and `now` in any case.
    """
    if trained is None:
        return when in ("now", "new-data") or (last - first).days + 1 >= FIRST_TRAINING_DAYS
    wait = {"now": -math.inf, "new-data": 1, "due": after_days}.get(when, math.inf)
    return (last - trained).days >= wait


def early_training(usable: pl.DataFrame) -> date | None:
    """The first day with enough history to fine-tune on, so that the rest of a backfill gains.

    `usable` has each `day` with its number `n` of usable segments. No later day has a say.
    """
    day = pl.col("day")
    enough = usable.sort(day).filter(
        day >= day.min() + timedelta(EARLY_DAYS - 1),
        pl.col("n").rolling_sum_by(day, f"{HISTORY_DAYS}d") >= EARLY_SEGMENTS,
    )
    return enough["day"][0] if len(enough) else None
