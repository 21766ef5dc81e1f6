"""The posts that the tests read, and which of them each day is compared with."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import polars as pl

from ghvae.detection.breakout.copies import FEWEST_WORDS, copies
from ghvae.themes.titles import stems

HOUR = 3600
SPANS = (3 * HOUR, 12 * HOUR, 48 * HOUR)  # a sudden burst, a working day, a slow build-up
RECENT_DAYS = 2  # before a day, that its longest span reaches into; its baseline ends before them
# A baseline is the latest days that hold this many posts, so a busy topic reads few days.
BASELINE_POSTS, FEWEST_DAYS, MOST_DAYS = 5_000, 7, 90
MOST_WORDS = 30  # of a post: its first words say what it is about
THEME = "theme:"  # no word has a colon, so a followed theme's id behind this is a term too


def baseline_starts(daily_posts: np.ndarray) -> np.ndarray:
    """For each day, the number of its baseline's first day, which may be below 0."""
    ends = np.arange(len(daily_posts)) - RECENT_DAYS
    before = np.append(0, daily_posts.cumsum())
    enough = np.searchsorted(before, before[ends.clip(0)] - BASELINE_POSTS, "right") - 1
    return np.where(enough < 0, ends - MOST_DAYS, enough).clip(ends - MOST_DAYS, ends - FEWEST_DAYS)


@dataclass(frozen=True)
class Window:
    """Row numbers of a day's baseline, of the recent days, and of its own posts."""

    baseline: slice
    recent: slice  # ends with the day
    day: slice


@dataclass(frozen=True)
class Posts:
    """Some days' posts of one topic, in order of time."""

    rows: pl.DataFrame  # as sql/detection/breakout/posts.sql gives them, and what `of` adds
    vectors: np.ndarray  # of unit length, or zeros for a post without one
    baselines: dict[date, date]  # the days to be judged, and the first of each one's baseline
    _arrays: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: pl.DataFrame, vectors: np.ndarray, baselines: dict[date, date]) -> "Posts":
        words = stems(rows["text"], rows["language"]).list.head(MOST_WORDS)
        rows = rows.with_columns(
            terms=pl.concat_list(words, pl.col("theme_ids").list.eval(THEME + pl.element())),
            # Without the encoder, no post is known less well than another.
            is_embedded=pl.col("is_embedded") | ~pl.col("is_embedded").any(),
            is_comparable=words.list.len() >= FEWEST_WORDS,
            is_copy=copies(rows["text"], words, rows["seconds"].to_numpy(), max(SPANS)),
            # A post without an author has one of its own.
            author=pl.coalesce(pl.col("author").rank("dense"), -1 - pl.int_range(pl.len())),
        )
        return cls(rows, vectors, baselines)

    def __getitem__(self, column: str) -> np.ndarray:
        if column not in self._arrays:
            self._arrays[column] = self.rows[column].to_numpy()
        return self._arrays[column]

    def window(self, day: date) -> Window:
        recent = day - timedelta(RECENT_DAYS)
        baseline = self.between(self.baselines[day], recent - timedelta(1))
        return Window(baseline, self.between(recent, day), self.between(day, day))

    def between(self, first: date, last: date) -> slice:
        edges = np.array([first, last + timedelta(1)], "datetime64[D]")
        return slice(*map(int, np.searchsorted(self["day"], edges)))

    def with_term(self, term: str | None) -> np.ndarray:
        found = np.zeros(len(self.rows), bool)
        if term:
            terms = self.uses["term"]
            first, end = terms.search_sorted(term, "left"), terms.search_sorted(term, "right")
            found[self.uses["row"][first:end].to_numpy()] = True
        return found

    @cached_property
    def uses(self) -> pl.DataFrame:
        """One row a `term` and post that has it, by its `row`, in that order."""
        terms = self.rows.select(row=pl.int_range(pl.len()), term="terms")
        return terms.explode("term").drop_nulls().sort("term", "row")
