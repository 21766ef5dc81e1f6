"""Messages, and their delivery through Apprise."""

from typing import Annotated

from msgspec import Meta, Struct, field


class AlertSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    urls: Annotated[
        list[str], Meta(description="Where alerts go, as Apprise URLs. They are secrets.")
    ] = field(default_factory=list)
    max_age_days: Annotated[
        int, Meta(ge=1, description="An event detected longer ago than this is not news.")
    ] = 3
