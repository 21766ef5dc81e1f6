"""What a poll hands over."""

from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

Cursor = dict[str, Any]


class Gap(NamedTuple):
    """A stretch of time that a poll has not read. It is known by its start."""

    started_at: datetime
    ended_at: datetime  # no later than the start, once the stretch has been read


class Delivery(NamedTuple):
    """A file of posts, and where to resume once they are stored.

    `cursor` is merged into the stored cursor, key by key; None deletes a key.
    """

    path: Path | None
    cursor: Cursor
    gaps: tuple[Gap, ...] = ()


class Page(NamedTuple):
    """One answer of a platform, and the whole cursor that follows it."""

    posts: list[dict[str, Any]]
    cursor: Cursor
    gap: Gap | None = None
