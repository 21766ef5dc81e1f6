"""Which breakout an alarm is put down to."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from ghvae.detection.breakout.posts import SPANS
from ghvae.detection.breakout.tracking import Alarm, Tracker
from tests.detection.breakout.streams import MIDNIGHT, added, as_read, ordinary
from tests.pipeline import day


@pytest.mark.parametrize(("still_told", "words"), [(1, ["shortcut", "login"]), (12, ["shortcut"])])
def test_a_weak_group_is_a_new_problem_unless_a_larger_one_raised_the_counts(still_told, words):
    first, second = (MIDNIGHT + timedelta(days=number, hours=8) for number in (30, 32))
    waves = [
        added("a", first, 6, 12, "shortcut", name="first"),
        added("a", second, 2, still_told, "shortcut", name="rest"),
        added("a", second, 2, 6, "login", name="second").with_columns(subject=pl.lit(0, pl.Int64)),
    ]
    posts = as_read(pl.concat([ordinary("a", 33, 60), *waves]))
    tracker = Tracker(posts, [])

    for number, word, alone in ((30, "shortcut", True), (32, "login", False)):
        rows = np.flatnonzero(posts.with_term(word[:5]) & (posts["day"] == day(number)))
        score = 20 if alone else 8
        alarm = Alarm(rows[-1], word[:5], None, max(SPANS), score, first, 1e-4, alone, False)
        list(tracker.follow(day(number), [alarm]))

    assert [one.subject.term for one in tracker.breakouts] == [word[:5] for word in words]
