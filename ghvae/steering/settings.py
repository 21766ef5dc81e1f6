"""The settings `[[exclude]]` and `[[known_days]]`."""

from datetime import date
from typing import Annotated

from msgspec import Meta, Struct


class Exclusion(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(description="The rule's name, as `posts.excluded_by` gives it.")]


class KnownDays(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    first_day: Annotated[date, Meta(description="The first of the days.")]
