"""Some topics' days as arrays, with all that the walk remembers about them.

What is remembered follows from the rows of drift_scores, so replaying those resumes the walk.
"""

import numpy as np
import polars as pl

from ghvae.drift.mood.episodes import OPEN, PASSED, SETTLED, Episode
from ghvae.model.arrays import LOOKBACK_DAYS, WINDOW_DAYS, Floats, Ints, Mask
from ghvae.model.context.whitening import History

LONG_AGO = -(10**9)
FREQUENT = 4  # episodes within a window
UNDER_TEST = 10  # the latest days may hold the change that is being sought, so calibrate without
# An alarm tells of a topic's spread only once it has left the window, or it would hide its repeat.
BEFORE_WINDOW = np.arange(LOOKBACK_DAYS + 1) < LOOKBACK_DAYS - WINDOW_DAYS


class Timeline:
    """Arrays have a row for each topic and, on their last axis, a column for each day."""

    def __init__(self, topics: list[str], first_day: int, last_day: int) -> None:
        self.topics = topics
        self.origin = first_day - LOOKBACK_DAYS
        self.days = last_day - self.origin + 1
        shape = len(topics), self.days
        self.count = np.zeros(shape)  # posts with sentiment; 0 where the segment is not usable
        self.posts = np.zeros(shape)
        self.mean = np.zeros((len(topics), 2, self.days))  # moved along with each new normal
        self.covariance = np.zeros((len(topics), 3, self.days))
        self.surprise = np.zeros((len(topics), 2, self.days))
        self.scored = np.zeros(shape, bool)
        self.foreseen = np.zeros(shape, bool)  # scored, and not after an episode's first alarm
        self.held = np.zeros(shape, bool)  # kept out of windows
        self.spent = np.zeros(shape, bool)  # its surprise has been explained by an episode
        self.incident = np.zeros(shape, bool)  # held as part of an episode that has passed
        self.detected = np.zeros(shape, bool)
        self.normal_since = np.full(len(topics), LONG_AGO)
        self.episodes: dict[int, Episode] = {}  # each topic's latest

    def locate(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, Ints, Ints]:
        """The rows of a frame that fall on this timeline, and each one's row and column."""
        rows = pl.DataFrame({"topic": self.topics}).with_row_index("row")
        column = pl.col("day").cast(pl.Int64) - self.origin
        frame = frame.join(rows, on="topic").with_columns(column=column)
        frame = frame.filter(pl.col("column").is_between(0, self.days - 1)).sort("column", "row")
        return frame, frame["row"].cast(pl.Int64).to_numpy(), frame["column"].to_numpy()

    def load(self, segments: pl.DataFrame, min_posts: int) -> None:
        segments, row, column = self.locate(
            segments.filter("usable", pl.col("n_scored") >= min_posts)
        )
        count = segments["n_scored"].to_numpy()
        mean = segments.select("sum_polarity", "sum_intensity").to_numpy() / count[:, None]
        products = segments.select("sum_polarity_sq", "sum_cross", "sum_intensity_sq").to_numpy()
        self.count[row, column] = count
        self.posts[row, column] = segments["n_posts"].to_numpy()
        self.mean[row, :, column] = mean
        outer = mean[:, [0, 0, 1]] * mean[:, [0, 1, 1]]
        self.covariance[row, :, column] = products / count[:, None] - outer

    def members(self, rows: Ints, column: int) -> Mask:
        """Which of the days before a column are its window."""
        days = slice(column - WINDOW_DAYS, column)
        current = np.arange(days.start, days.stop) >= self.normal_since[rows, None]
        return (self.count[rows, days] > 0) & ~self.held[rows, days] & current

    def history(self, rows: Ints, column: int, members: Mask) -> History:
        days = slice(column - LOOKBACK_DAYS, column + 1)
        count = self.count[rows, None, days]
        detected = self.detected[rows, None, days]
        habitual = _habitual(self.incident[rows, None, days], detected)
        ordinary = (count > 0) & (habitual | ~self.held[rows, None, days])
        before_window = np.arange(days.start, column - WINDOW_DAYS)
        same_normal = before_window >= self.normal_since[rows, None, None]
        return History(
            count=count,
            mean=self.mean[rows, :, days],
            covariance=self.covariance[rows, :, column - WINDOW_DAYS : column + 1],
            ordinary=ordinary,
            seen=ordinary | (detected & BEFORE_WINDOW),
            former=ordinary[..., : len(before_window)] & same_normal,
            members=members[:, None],
        )

    def past_surprises(self, rows: Ints, column: int) -> tuple[Floats, Mask]:
        """The lookback's surprises, and which of them came with no alarm behind them."""
        days = slice(column - LOOKBACK_DAYS, column - UNDER_TEST)
        fresh_alarm = self.detected[rows, None, days] & ~BEFORE_WINDOW[: -UNDER_TEST - 1]
        return self.surprise[rows, :, days], self.foreseen[rows, None, days] & ~fresh_alarm

    def open_episode(self, row: int) -> Episode | None:
        episode = self.episodes.get(row)
        return episode if episode and episode.phase == OPEN else None

    def record(self, row: int, column: int, episode: Episode) -> None:
        """Take in what a day's row says about the topic's episode."""
        if previous := self.open_episode(row):
            self.held[row, self._days(previous.started, column)] = False
            if previous.detected != episode.detected:
                self._hold_alarms(row, previous)
        self.episodes[row] = episode
        today = column + self.origin
        if episode.detected == today:
            self.detected[row, column] = True
        else:
            self.foreseen[row, column] = False

        days = self._days(episode.started, column)
        self.spent[row, days] = True
        if episode.phase == PASSED:
            self._hold_alarms(row, episode)
            self.spent[row, self._days(episode.last + 1, column)] = False
            return
        self.held[row, days] = True
        if episode.phase == SETTLED:
            self._restart(row, column, episode)

    def _restart(self, row: int, column: int, episode: Episode) -> None:
        restart = max(episode.restart - self.origin, 0)
        self.held[row, restart : column + 1] = False
        self.normal_since[row] = restart
        earlier = slice(max(column - LOOKBACK_DAYS, 0), restart)
        if episode.carry:
            polarity, intensity = self.mean[row, :, earlier]
            # Not a matrix product, whose last bits would depend on the number of days.
            carried = [a * polarity + b * intensity + c for a, b, c in episode.carry]
            self.mean[row, :, earlier] = carried
        else:
            self.held[row, earlier] = True
            self.detected[row, earlier] = self.incident[row, earlier] = False

    def _hold_alarms(self, row: int, episode: Episode) -> None:
        """Of an episode that has passed, the days from its first alarm to its end stay out."""
        days = self._days(episode.detected, episode.last - self.origin)
        self.held[row, days] = self.incident[row, days] = True

    def _days(self, first_day: int, last_column: int) -> slice:
        return slice(max(first_day - self.origin, 0), max(last_column + 1, 0))


def _habitual(incidents: Mask, detected: Mask) -> Mask:
    """Incidents that keep coming: on one weekday for three weeks running, or often on any.

    Left out of the history, such a habit could never be learned, and would alarm for ever.
    """
    weeks = incidents[..., :-1].reshape(len(incidents), 1, -1, 7)
    runs = weeks[:, :, 2:] & weeks[:, :, 1:-1] & weeks[:, :, :-2]
    weekly = np.take(runs.any(2), np.arange(LOOKBACK_DAYS + 1) % 7, axis=-1)
    frequent = (detected & ~BEFORE_WINDOW).sum(-1, keepdims=True) >= FREQUENT
    return incidents & (weekly | frequent)
