"""The setting `[[known_days]]`."""

from datetime import date
from typing import Annotated

from msgspec import Meta, Struct

MAX_KNOWN_DAYS = 3_660


class KnownDays(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    topic: Annotated[str | None, Meta(description="The topic; all if unset.")] = None
    first_day: Annotated[date, Meta(description="The first of the days.")]
    last_day: Annotated[date | None, Meta(description="The last; `first_day` if unset.")] = None
    note: Annotated[str | None, Meta(description="What happens on them.")] = None

    def __post_init__(self) -> None:
        if self.last_day and self.last_day < self.first_day:
            raise ValueError(f"last_day {self.last_day} is before first_day {self.first_day}")
        if self.last_day and (self.last_day - self.first_day).days >= MAX_KNOWN_DAYS:
            raise ValueError(f"{self.first_day} to {self.last_day} is over {MAX_KNOWN_DAYS:,} days")
