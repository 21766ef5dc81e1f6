"""What a poll hands over."""

from pathlib import Path
from typing import Any, NamedTuple

Cursor = dict[str, Any]


class Delivery(NamedTuple):
    """A file of posts, and where to resume once they are stored.

    `cursor` is merged into the stored cursor, key by key; None deletes a key.
    """

    path: Path | None
    cursor: Cursor


class Page(NamedTuple):
    """One answer of a platform, and the whole cursor that follows it."""

    posts: list[dict[str, Any]]
    cursor: Cursor
