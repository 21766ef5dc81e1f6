"""What is read from a home for the report. Nothing here is of a topic that was not asked for."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

import polars as pl
from msgspec import Struct

Row = dict[str, Any]


class Demo(Struct, frozen=True):
    simulated: str | None = None  # the demo's last day, in a home that it made
    mixed: bool = False


class Span(NamedTuple):
    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def before(self) -> "Span":
        """As many days, up to the day before these."""
        return Span(self.first - timedelta(self.days), self.first - timedelta(1))

    def each_day(self) -> list[date]:
        return [self.first + timedelta(n) for n in range(self.days)]


@dataclass(frozen=True)
class Facts:
    """Each table holds only the rows that the page has room for."""

    period: Span
    period_is_chosen: bool
    topics: list[Row]  # topic, last_day, scored_through
    totals: list[Row]  # of sql/report/totals.sql
    days: pl.DataFrame  # of sql/report/days.sql
    hours: pl.DataFrame  # of drift_hours, with `hour` on the home's clock
    events: list[Row]  # of sql/report/events.sql, in its order
    evidence: list[Row]  # of drift_evidence, by rank
    eventful: set[str]  # all topics with an event in the period that nobody has explained
    stale_sources: list[Row]
    all_topics: int
    all_events: int
    through: date | None  # the last scored day
    written_at: datetime  # in the home's zone
    simulated: bool
    mixed: bool  # real posts were added to the simulated ones
    false_alarm_rate: float
    min_posts: int
