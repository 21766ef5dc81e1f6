"""When a backfill trains, and on how much."""

from datetime import date, timedelta

FIRST_TRAINING_DAYS = 28
HISTORY_DAYS = 364  # the most days of segments that a training reads


def doubling_days(first_day: date, last_day: date) -> list[date]:
    """The last day that each training sees: whenever the history has doubled."""
    days, length = [], FIRST_TRAINING_DAYS
    while length <= (last_day - first_day).days + 1:
        days.append(first_day + timedelta(length - 1))
        length *= 2
    return days
