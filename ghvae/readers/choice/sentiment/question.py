"""What every way of reading sentiment is tried with."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from ghvae.readers.choice.sample import Sample
from ghvae.readers.fields import flags
from ghvae.readers.options import ReadOptions
from ghvae.readers.times.column import TimeColumn
from ghvae.readers.topic_scale import TopicScale

STRAY_SHARE = 0.02  # of values that may be slips, outside a scale that is still theirs
FOOTER_ROWS = 5
ROLES = ("score", "label", "stars", "positive", "negative", "verdict")


class Unfit(Exception):
    """Why a column is not sentiment, and the flag that would make it so."""


@dataclass(frozen=True)
class Question:
    sample: Sample  # of the rows that have a time
    time: TimeColumn | None
    options: ReadOptions
    kept: TopicScale | None  # the scale that the file's topics share
    by_name_only: bool  # as the first release read it
    warnings: list[str]

    def scan(self, column: str) -> Iterator[pl.DataFrame]:
        """The whole column, less a row of totals at its end."""
        time = self.time
        for cells in self.sample.table.scan(
            *dict.fromkeys([column, *(time.columns if time else ())])
        ):
            n_undated = (
                time.read(cells.tail(FOOTER_ROWS)).is_null().reverse().cum_min().sum()
                if time
                else 0
            )
            yield cells.head(cells.height - int(n_undated))

    def kept_range(self, kind: str) -> tuple[float, float] | None:
        return self.kept.range if self.kept and self.kept.kind == kind else None

    @property
    def may_guess(self) -> bool:
        """Whether values alone may make a scale. They never change the one that a topic has."""
        return not (self.by_name_only or (self.kept and self.kept.kind in ("text", "scores")))

    def has_other_source(self, column: str) -> bool:
        others = [name for name in self.sample.table.columns if name != column]
        return bool(flags.roles_named(others, self.options) & {"text", *ROLES})
