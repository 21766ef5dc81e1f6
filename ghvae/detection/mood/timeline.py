"""Some topics' days as arrays, with all that scoring remembers about them.

What is remembered follows from the rows of drift_scores, so replaying those resumes scoring.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ghvae.detection.mood.calendar import CALENDAR_DAYS, calendar_effects
from ghvae.detection.mood.close_calls import CloseCalls
from ghvae.detection.mood.episodes import OPEN, PASSED, SETTLED, Episode
from ghvae.detection.mood.recurring import usual_for_topic
from ghvae.detection.mood.spans import days_to
from ghvae.detection.mood.states import Outcome, Role
from ghvae.model.arrays import LOOKBACK_DAYS, MEMORY_DAYS, WINDOW_DAYS, Floats, Ints, Mask
from ghvae.model.context.whitening import History
from ghvae.model.shapes import SPAN

WHOLE = (pl.col("n_scored") > 0) & ~pl.col("frozen") & ~pl.col("incomplete").fill_null(False)
LONG_AGO = -(10**9)
UNDER_TEST = 10  # the latest days may hold the change that is being sought, so calibrate without
# A day with this many times the usual posts, and a mood this many deviations down, may be an
# incident that is not yet plain. For four weeks it moves neither the expectation nor its band.
BUSY, SUSPECT = 3.0, -1.0
# A day this many deviations down, soon after a rare one, may be the same incident again. Were the
# repeats that fall short of an alarm learned, each would widen the band and hide the next.
REPEAT = -2.0


class Timeline:
    """Arrays have a row for each topic and, on their last axis, a column for each day.

    Methods take many days at once, as an array of rows and one of columns.
    """

    def __init__(self, topics: list[str], first_day: int, last_day: int, min_posts: int) -> None:
        self.topics, self.min_posts = topics, min_posts
        self.origin = first_day - LOOKBACK_DAYS
        self.days = last_day - self.origin + 1
        shape = len(topics), self.days

        def several(count: int, value: float = 0.0) -> Floats:
            return np.full((len(topics), count, self.days), value)

        # From `segments` and `windows`. A day that is frozen or incomplete has no count.
        self.count = np.zeros(shape)  # posts with sentiment
        self.posts = np.zeros(shape)
        self.mean = several(2)  # less the calendar's offset, and moved along with each new normal
        self.covariance = several(3)
        self.window = np.zeros((*shape, WINDOW_DAYS), bool)  # `windows.members`, oldest first

        # From the calendar and from `marked_days`.
        self.holiday = np.zeros(shape, bool)
        self.offset = several(2)
        self.unfamiliar = np.zeros(shape)
        self.unlearned = np.zeros(shape, bool)  # a known day, or in an event that was real
        self.known = np.zeros(shape, bool)
        self.false_alarm = np.zeros(shape, bool)

        # From scoring.
        self.surprise = several(4, np.nan)  # as in `Surprises.scores`; NaN if it was not forecast
        self.suspect = np.zeros(shape, bool)
        self.repeat = np.zeros(shape, bool)
        self.role = np.full(shape, Role.ORDINARY, np.int8)
        self.outcome = np.full(shape, Outcome.QUIET, np.int8)
        self.close_calls = CloseCalls(*shape)
        self.normal_since = np.full(len(topics), LONG_AGO)
        self.episodes: dict[int, Episode] = {}  # each topic's latest

    def locate(self, frame: pl.DataFrame, earlier: int = 0) -> tuple[pl.DataFrame, Ints, Ints]:
        """A frame's rows on this timeline, or `earlier` days before it, and where each falls."""
        rows = pl.DataFrame({"topic": self.topics}).with_row_index("row")
        column = pl.col("day").cast(pl.Int64) - self.origin
        frame = frame.filter(column.is_between(-earlier, self.days - 1)).join(rows, on="topic")
        frame = frame.with_columns(column=column)
        return frame, frame["row"].cast(pl.Int64).to_numpy(), frame["column"].to_numpy()

    def load_segments(self, segments: pl.DataFrame, holidays: Ints) -> None:
        segments, row, column = self.locate(segments.filter(WHOLE), CALENDAR_DAYS)
        count = segments["n_scored"].to_numpy()
        usable = count >= self.min_posts
        mean = segments.select("sum_polarity", "sum_intensity").to_numpy() / count[:, None]
        products = segments.select("sum_polarity_sq", "sum_cross", "sum_intensity_sq").to_numpy()
        covariance = products / count[:, None] - mean[:, [0, 0, 1]] * mean[:, [0, 1, 1]]

        year = np.full((len(self.topics), 2, CALENDAR_DAYS + self.days), np.nan)
        year[row[usable], :, column[usable] + CALENDAR_DAYS] = mean[usable]
        effects = calendar_effects(year, self.origin - CALENDAR_DAYS, holidays)
        self.holiday, self.offset, self.unfamiliar = effects

        own = column >= 0
        row, column = row[own], column[own]
        self.count[row, column] = count[own]
        self.posts[row, column] = segments["n_posts"].to_numpy()[own]
        self.mean[row, :, column] = mean[own] - self.offset[row, :, column]
        self.covariance[row, :, column] = covariance[own]

    def load_windows(self, windows: pl.DataFrame) -> None:
        windows, row, column = self.locate(windows.select("topic", "day", "members"))
        sizes = windows["members"].list.len().to_numpy()
        row, column = row.repeat(sizes), column.repeat(sizes)
        member = windows["members"].explode().drop_nulls().cast(pl.Int64).to_numpy() - self.origin
        self.window[row, column, member - column + WINDOW_DAYS] = self.count[row, member] > 0

    def load_marks(self, marked_days: pl.DataFrame) -> None:
        self.close_calls.excuse(*self.locate(marked_days.filter(~pl.col("learn")), MEMORY_DAYS)[1:])
        marked, row, column = self.locate(marked_days)
        self.false_alarm[row, column] = marked["learn"].fill_null(False).to_numpy()
        self.unlearned[row, column] = ~marked["learn"].fill_null(True).to_numpy()
        self.known[row, column] = ~marked["alert"].fill_null(True).to_numpy()

    def set_surprises(self, rows: Ints, columns: Ints, scores: Floats) -> None:
        self.surprise[rows, :, columns] = scores
        self.suspect[rows, columns] = False
        down = (scores[:, 0] < SUSPECT) & (columns >= WINDOW_DAYS)
        rows, columns = rows[down], columns[down]
        usual = np.median(days_to(self.posts, rows, columns - 1, WINDOW_DAYS), -1)
        self.suspect[rows, columns] = self.posts[rows, columns] >= BUSY * np.maximum(usual, 1)

    def set_repeats(self, rows: Ints, columns: Ints) -> None:
        down = self.surprise[rows, 0, columns] < REPEAT
        self.repeat[rows, columns] = down & self.close_calls.lately(rows, columns)

    def withdraw(self, rows: Ints, columns: Ints) -> None:
        """Forget days that were judged ahead, on an assumption that has failed."""
        self.set_surprises(rows, columns, np.full((len(rows), 4), np.nan))
        self.close_calls.note(rows, columns, 1.0)
        self.repeat[rows, columns] = False

    def pool(self, rows: Ints, columns: Ints) -> Mask:
        """Each day, and the fewest days before it that bring its posts up to `min_posts`.

        It is empty where SPAN days are not enough.
        """
        count = days_to(self.count, rows, columns, SPAN)
        later = count[:, ::-1].cumsum(1)[:, ::-1] - count
        enough = count.sum(1, keepdims=True) >= self.min_posts
        return (count > 0) & (later < self.min_posts) & enough

    def members(self, rows: Ints, columns: Ints) -> Mask:
        """The days of each window that its day is compared with."""
        days = columns[:, None] + np.arange(-WINDOW_DAYS, 0)
        current = days >= self.normal_since[rows, None]
        learned = self._learned(rows, columns - 1, WINDOW_DAYS, usual=False)
        return self.window[rows, columns] & learned & current & ~self._suspects(rows, columns)

    def history(self, rows: Ints, columns: Ints, members: Mask) -> History:
        def lookback(values: NDArray[Any]) -> NDArray[Any]:
            return days_to(values, rows, columns, LOOKBACK_DAYS + 1)

        count = lookback(self.count)
        alarms = lookback(self.outcome) == Outcome.FIRST_ALARM
        usual = usual_for_topic(lookback(self.role), alarms, count > 0)
        ordinary = (count > 0) & self._learned(rows, columns, LOOKBACK_DAYS + 1, usual)
        ordinary[:, -WINDOW_DAYS - 1 : -1] &= ~self._suspects(rows, columns)
        before_window = columns[:, None] + np.arange(-LOOKBACK_DAYS, -WINDOW_DAYS)
        same_normal = before_window >= self.normal_since[rows, None]
        return History(
            count=count[:, None],
            mean=lookback(self.mean),
            covariance=days_to(self.covariance, rows, columns, WINDOW_DAYS + 1),
            ordinary=ordinary[:, None],
            former=(ordinary[:, : -WINDOW_DAYS - 1] & same_normal)[:, None],
            members=members[:, None],
            unfamiliar=self.unfamiliar[rows, columns, None, None],
        )

    def run(self, rows: Ints, columns: Ints, length: int) -> tuple[Floats, Mask]:
        """The latest surprises, and which of them count as evidence."""
        scores = days_to(self.surprise, rows, columns, length)
        counted = days_to(self.role, rows, columns, length) == Role.ORDINARY
        counted[:, :-1] &= ~days_to(self.known, rows, columns - 1, length - 1)
        return np.nan_to_num(scores), counted[:, None] & ~np.isnan(scores[:, :1])

    def past_surprises(self, rows: Ints, columns: Ints) -> tuple[Floats, Mask]:
        """The lookback's surprises, and which of them tell how ordinary days vary."""
        surprise, outcome, unlearned = (
            days_to(values, rows, columns, LOOKBACK_DAYS + 1)
            for values in (self.surprise, self.outcome, self.unlearned)
        )
        surprise = surprise[:, :2]
        repeat = days_to(self.repeat, rows, columns, LOOKBACK_DAYS + 1)
        counted = (outcome == Outcome.QUIET) & ~repeat & ~unlearned
        counted = counted[:, None] & ~np.isnan(surprise[:, :1])
        days = slice(-UNDER_TEST - 1)
        return np.where(counted, surprise, 0)[..., days], counted[..., days]

    def open_episode(self, row: int) -> Episode | None:
        episode = self.episodes.get(row)
        return episode if episode and episode.phase == OPEN else None

    def record(self, row: int, column: int, episode: Episode) -> None:
        """Take in what a day's row says about the topic's episode."""
        if previous := self.open_episode(row):
            self.role[row, self._days(previous.started, column - 1)] = Role.EXPLAINED
            if previous.detected != episode.detected:
                self._pass(row, previous)
        self.episodes[row] = episode
        first = episode.detected == column + self.origin
        self.outcome[row, column] = Outcome.FIRST_ALARM if first else Outcome.FOLLOW_UP

        days = self._days(episode.started, column)
        self.role[row, days] = Role.EXPLAINED if episode.phase == PASSED else Role.OPEN
        if episode.phase == PASSED:
            self._pass(row, episode)
            self.role[row, self._days(episode.last + 1, column)] = Role.ORDINARY
        elif episode.phase == SETTLED:
            self.role[row, days] = Role.SUPERSEDED
            self._restart(row, column, episode)

    def _suspects(self, rows: Ints, columns: Ints) -> Mask:
        """The days of each window that may be an incident, unless a person has cleared them."""
        suspect, cleared = (
            days_to(flags, rows, columns - 1, WINDOW_DAYS)
            for flags in (self.suspect, self.false_alarm)
        )
        return suspect & ~cleared

    def _learned(self, rows: Ints, columns: Ints, length: int, usual: Mask | bool) -> Mask:
        """Which days may count as ordinary. `usual` ones may, though their episode has passed."""
        role, false_alarm, unlearned, holiday = (
            days_to(values, rows, columns, length)
            for values in (self.role, self.false_alarm, self.unlearned, self.holiday)
        )
        cleared = false_alarm & (role != Role.OPEN) & (role != Role.SUPERSEDED)
        plain = (role <= Role.EXPLAINED) & ~days_to(self.repeat, rows, columns, length)
        return (plain | usual | cleared) & ~(unlearned | holiday)

    def _restart(self, row: int, column: int, episode: Episode) -> None:
        restart = max(episode.restart - self.origin, 0)
        # The new normal has nothing else to start from, even if a person has marked these days.
        days = slice(restart, column + 1)
        self.role[row, days] = Role.EXPLAINED
        self.unlearned[row, days] = self.suspect[row, days] = self.repeat[row, days] = False
        self.normal_since[row] = restart
        earlier = slice(max(column - LOOKBACK_DAYS, 0), restart)
        if episode.carry:
            polarity, intensity = self.mean[row, :, earlier]
            # Not a matrix product, whose last bits would depend on the number of days.
            carried = [a * polarity + b * intensity + c for a, b, c in episode.carry]
            self.mean[row, :, earlier] = carried
        else:
            self.role[row, earlier] = Role.SUPERSEDED
            outcome = self.outcome[row, earlier]
            outcome[outcome == Outcome.FIRST_ALARM] = Outcome.FOLLOW_UP

    def _pass(self, row: int, episode: Episode) -> None:
        """Of an episode that has passed, the days from its first alarm to its end stay out."""
        role = Role.GOOD_NEWS if episode.direction in ("up", "muted") else Role.INCIDENT
        self.role[row, self._days(episode.detected, episode.last - self.origin)] = role

    def _days(self, first_day: int, last_column: int) -> slice:
        return slice(max(first_day - self.origin, 0), max(last_column + 1, 0))
