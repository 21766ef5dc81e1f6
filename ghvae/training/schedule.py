"""When a home trains, and on how much."""

import math
from datetime import date

FIRST_TRAINING_DAYS = 28
HISTORY_DAYS = 364  # the most days of segments that a training reads


def is_due(when: str, first: date, last: date, trained: date | None, after_days: int) -> bool:
    """Whether to train on a history from `first` to `last`.

    `catch-up` gives a home its first training. `due` trains again after `after_days` of new data,
    `new-data` after any, and `now` in any case. No past day waits for a training: the pretrained
    model scores a backfill.
    """
    if trained is None:
        return when in ("now", "new-data") or (last - first).days + 1 >= FIRST_TRAINING_DAYS
    wait = {"now": -math.inf, "new-data": 1, "due": after_days}.get(when, math.inf)
    return (last - trained).days >= wait
