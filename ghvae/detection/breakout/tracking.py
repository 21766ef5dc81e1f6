"""Put each alarm down to a breakout, old or new, and count each breakout's posts day by day."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ghvae.detection.breakout.neighbours import Clusters
from ghvae.detection.breakout.posts import RECENT_DAYS, Posts, Window
from ghvae.detection.breakout.subjects import Subject, subject_of
from ghvae.detection.surge.deviation import residuals
from ghvae.detection.surge.findings import CALM_DAYS, LONGEST_DAYS, RAISED
from ghvae.themes.titles import stems
from ghvae.themes.words import post_terms

Row = dict[str, Any]

SAME_POSTS = 1 / 3  # a group with this share of its posts in a breakout is part of that one
YOUNG = timedelta(RECENT_DAYS)  # while the spans still hold a breakout's first alarm


class Alarm(NamedTuple):
    """A post whose group alarmed: those with its `term`, or else its cluster of this `rank`."""

    row: int
    term: str | None
    rank: int | None
    span: int
    score: float
    alarmed_at: datetime
    p_value: float
    alone: bool  # it needed no evidence from the counts
    in_surge: bool  # the counts had alarmed without it


@dataclass
class Breakout:
    key: str
    subject: Subject
    usual_share: float  # of the topic's posts, before it
    score: float  # of the alarm that gave it its subject
    alone: bool
    started_on: date
    detected_on: date
    last_alarm: date
    latest_day: date

    def is_open(self, day: date) -> bool:
        calm, quiet = (day - self.latest_day).days, (day - self.last_alarm).days
        return calm <= CALM_DAYS and quiet <= LONGEST_DAYS


class Tracker:
    def __init__(self, posts: Posts, breakouts: list[Breakout]) -> None:
        self._posts, self.breakouts = posts, breakouts

    def follow(self, day: date, alarms: list[Alarm]) -> Iterator[Row]:
        """The day's rows of `breakout_days`. `alarms` are the day's, the strongest first."""
        self.breakouts = [one for one in self.breakouts if one.is_open(day)]
        if not alarms and not self.breakouts:
            return
        window = self._posts.window(day)
        subjects = {one.key: one.subject for one in self.breakouts}
        causes = [(self._cause(day, window, alarm), alarm) for alarm in alarms]
        for breakout in self.breakouts:
            own = [alarm for cause, alarm in causes if cause is breakout]
            yield self._row(breakout, day, own, breakout.subject is not subjects.get(breakout.key))

    def _cause(self, day: date, window: Window, alarm: Alarm) -> Breakout | None:
        """The breakout that an alarm belongs to; None if it is only part of a surge."""
        group = self._group(window, alarm)
        shares = [one.subject.holds(self._posts, group).mean() for one in self.breakouts]
        lately = [one for one in self.breakouts if day - one.last_alarm <= YOUNG]
        guesses = [one for one in lately if not one.alone and day - one.detected_on <= YOUNG]
        larger = [one for one in lately if self._posts_since(one, group[0], day) >= len(group)]
        if shares and max(shares) >= SAME_POSTS:
            cause = self.breakouts[int(np.argmax(shares))]
        elif guesses:  # its group was only the likeliest cause of a rise in the counts
            cause = guesses[0]
        elif alarm.alone or not (larger or alarm.in_surge):
            key = f"{day} {len(self.breakouts):02}"
            cause = Breakout(key, Subject(None, None, None), 0, 0, False, day, day, day, day)
            self.breakouts.append(cause)
        elif larger:  # that one has raised the counts, which are then no evidence of another
            cause = max(larger, key=lambda one: (one.last_alarm, one.score))
        else:
            return None
        cause.last_alarm = cause.latest_day = day
        if alarm.score > cause.score and day - cause.detected_on <= YOUNG:
            cause.subject = subject_of(self._posts, window, group, alarm.term)
            cause.usual_share = cause.subject.usual_share(self._posts, window)
            cause.score, cause.alone = alarm.score, cause.alone or alarm.alone
            cause.started_on = self._first_day(cause)
        return cause

    def _group(self, window: Window, alarm: Alarm) -> np.ndarray:
        if alarm.term:
            rows = np.flatnonzero(self._posts.with_term(alarm.term) & ~self._posts["is_copy"])
        else:
            rows = self._clusters.members(window, alarm.row, alarm.rank or 1)
        age = self._posts["seconds"][alarm.row] - self._posts["seconds"][rows]
        return np.union1d(rows[(age >= 0) & (age < alarm.span)], [alarm.row])

    def _posts_since(self, breakout: Breakout, row: int, day: date) -> float:
        return self._count(breakout, self._posts.rows["day"][int(row)], day)[1]

    def _first_day(self, breakout: Breakout) -> date:
        first = breakout.detected_on
        while breakout.detected_on - first < YOUNG and self._is_raised(
            breakout, first - timedelta(1)
        ):
            first -= timedelta(1)
        return first

    def _is_raised(self, breakout: Breakout, day: date) -> bool:
        _, count, expected = self._count(breakout, day, day)
        return bool(residuals(np.array(count), np.array(expected)) >= RAISED)

    def _count(self, breakout: Breakout, first: date, last: date) -> tuple[list[str], float, float]:
        """The ids of its posts that were read, how many posts it had, and how many it should."""
        rows = self._posts.between(first, last)
        held, weight = breakout.subject.holds(self._posts, rows), self._posts["weight"][rows]
        ids = self._posts.rows["id"][rows].filter(held).to_list()
        return ids, float(weight @ held), float(breakout.usual_share * weight.sum())

    def _row(self, breakout: Breakout, day: date, alarms: list[Alarm], is_new_subject: bool) -> Row:
        if self._is_raised(breakout, day):
            breakout.latest_day = day
        since = breakout.started_on if is_new_subject else day
        ids, count, expected = self._count(breakout, since, day)
        row = {
            "day": day,
            "breakout": breakout.key,
            "counted_from": since,
            "post_ids": ids,
            "n_posts": round(count, 3),
            "expected_posts": round(expected, 3),
            "raised": breakout.latest_day == day,
            "alarmed_at": min((alarm.alarmed_at for alarm in alarms), default=None),
            "p_value": min((alarm.p_value for alarm in alarms), default=None),
        }
        if not is_new_subject:
            return row
        term, direction, reach = breakout.subject
        return row | {
            "term": term,
            "word": self._word(term, since, day),
            "centre": None if direction is None else direction.tolist(),
            "reach": reach,
            "usual_share": breakout.usual_share,
            "score": breakout.score,
            "alone": breakout.alone,
        }

    def _word(self, term: str | None, first: date, last: date) -> str | None:
        """The commonest word with this stem."""
        rows = self._posts.between(first, last)
        posts = self._posts.rows[rows].filter(self._posts.with_term(term)[rows])
        words = post_terms(posts["text"], posts["language"]).explode().drop_nulls()
        alike = stems(words).list.first().eq_missing(term)
        return min(words.filter(alike).mode(), default=None)

    @cached_property
    def _clusters(self) -> Clusters:
        return Clusters(self._posts)
