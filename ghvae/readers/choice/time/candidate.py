"""A column of times, as it compares with another of the same rows."""

from dataclasses import dataclass

import polars as pl

from ghvae.readers.choice.sample import MOST
from ghvae.readers.times.column import TimeColumn

MAX_ZONE_SECONDS = 15 * 3600  # by which two spellings of one moment may differ
MIN_BUNCHING = 4  # times as many distinct hours in posts' times as in those of their export


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    column: TimeColumn
    seconds: pl.Series  # since 1970, of the sample's rows

    @property
    def has_clock(self) -> bool:
        """A day alone starts at one time of day, or at two where the clocks change."""
        of_day = (self.seconds % 86_400).drop_nulls()
        is_written = len(self.column.written) > 1
        return is_written or of_day.n_unique() > 2 or bool((of_day % 900 != 0).any())

    @property
    def exactness(self) -> tuple[bool, bool, bool]:
        return self.has_clock, self.column.has_zone, bool((self.seconds % 60 != 0).any())

    def agrees_with(self, other: "Candidate") -> bool:
        apart = (self.seconds - other.seconds).abs().drop_nulls()
        slack = 0 if self.has_clock and other.has_clock else 86_400
        return (apart <= MAX_ZONE_SECONDS + slack).sum() >= MOST * len(apart)

    def refines(self, other: "Candidate") -> bool:
        """Whether it tells the same moments more exactly, or with a zone."""
        if self.exactness <= other.exactness or not self.agrees_with(other):
            return False
        # Zones differ by whole quarters of an hour, and a time may be cut to the minute.
        off_quarter = ((self.seconds - other.seconds + 60) % 900 > 120).drop_nulls()
        is_shifted = other.has_clock and off_quarter.sum() > (1 - MOST) * len(off_quarter)
        return not is_shifted and self.seconds.count() >= other.seconds.count()

    def is_export_time(self, posts: "Candidate") -> bool:
        """An export's time comes after each post's own, and is shared by posts of many hours."""
        is_after = (self.seconds + 86_400 >= posts.seconds).drop_nulls()
        if is_after.sum() < MOST * len(is_after) or self.agrees_with(posts):
            return False
        ours, theirs = self.seconds.drop_nulls(), posts.seconds.drop_nulls()
        if posts.has_clock and 2 * theirs.n_unique() < len(theirs):
            return False  # the times of a few threads or videos, beside those of their comments
        step = 3600 if self.has_clock and posts.has_clock else 86_400
        return MIN_BUNCHING * (ours // step).n_unique() <= (theirs // step).n_unique()
