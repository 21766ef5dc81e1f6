"""The small types that the report's modules share."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

Row = dict[str, Any]


class Span(NamedTuple):
    first: date
    last: date

    @classmethod
    def ending(cls, last: date, days: int) -> "Span":
        return cls(last - timedelta(days - 1), last)

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def before(self) -> "Span":
        """As many days, up to the day before these."""
        return Span.ending(self.first - timedelta(1), self.days)

    def each_day(self) -> list[date]:
        return [self.first + timedelta(n) for n in range(self.days)]


@dataclass(frozen=True)
class Scope:
    """What a report is about. By default: all topics, in their last four weeks."""

    topics: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None

    @property
    def has_period(self) -> bool:
        return bool(self.since or self.until)
