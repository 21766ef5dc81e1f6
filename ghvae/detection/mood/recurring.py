"""Which past episodes are learned from. Arrays are [topics, lookback days + 1].

An incident is not ordinary, however often it comes back. But a topic's own ways, left out of its
history, could never be learned and would alarm for ever.
"""

import numpy as np

from ghvae.detection.mood.states import Role
from ghvae.model.arrays import LOOKBACK_DAYS, WINDOW_DAYS, Ints, Mask

FREQUENT = 3  # episodes within the lookback
CALM_DAYS = 21  # days with posts, in four weeks without an alarm


def usual_for_topic(role: Ints, alarms: Mask, present: Mask) -> Mask:
    """The days of passed episodes that rejoin the ordinary ones.

    Those are any that came on one weekday for three weeks running, good news that keeps coming,
    and the frequent incidents of a topic that has known no calm month.
    """
    incident, good_news = role == Role.INCIDENT, role == Role.GOOD_NEWS
    weeks = (incident | good_news)[:, :-1].reshape(len(role), -1, 7)
    runs = weeks[:, 2:] & weeks[:, 1:-1] & weeks[:, :-2]
    weekly = runs.any(1)[:, np.arange(LOOKBACK_DAYS + 1) % 7]

    def frequent(days: Mask) -> Mask:
        return (alarms & days).sum(-1, keepdims=True) >= FREQUENT

    calm = (count_within(alarms, WINDOW_DAYS) == 0) & (
        count_within(present, WINDOW_DAYS) >= CALM_DAYS
    )
    restless = frequent(incident) & ~calm[:, WINDOW_DAYS - 1 :].any(-1, keepdims=True)
    return good_news & (weekly | frequent(good_news)) | incident & (weekly | restless)


def count_within(days: Mask, length: int) -> Ints:
    """How many of the `length` days up to each one are set."""
    sums = days.cumsum(-1, dtype=np.int16)
    return np.concatenate([sums[:, :length], sums[:, length:] - sums[:, :-length]], -1)
