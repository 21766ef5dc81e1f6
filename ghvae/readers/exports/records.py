"""What the platforms' readers share.

A platform turns a record into posts: the platform's object with COLUMNS set, so that any other
field can still be named by a flag.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

COLUMNS = ("id", "created_at", "text", "author", "is_repost", "post_url", "post_reach")
ROLES = {
    **{"id": "id", "time": "created_at", "text": "text", "author": "author"},
    **{"url": "post_url", "reach": "post_reach"},
}

Record = dict[str, Any]


class Skip(NamedTuple):
    reason: str


Posts = Iterator[Record | Skip]


class Platform(NamedTuple):
    name: str
    has_shape: Callable[[Record], Any]
    posts: Callable[[Record], Posts]
    origins: dict[str, str]  # the fields that its time, text, id and author come from
    attributes: str  # the fields that sort its posts into groups; the rest is the API's own

    def matches(self, content: Any) -> bool:
        return isinstance(content, dict) and bool(self.has_shape(content))


def as_post(record: Record, *values: Any) -> Record:
    return record | dict(zip(COLUMNS, values, strict=True))


def total(record: Any, *keys: str) -> int | None:
    counts = [inner(record, key) for key in keys]
    whole = [max(int(one), 0) for one in counts if re.fullmatch(r"-?[0-9]{1,12}", str(one))]
    return sum(whole) if whole else None


def inner(record: Any, *keys: str) -> Any:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def unescape(text: str | None) -> str | None:
    """X and Reddit escape these three alone; html.unescape would also rewrite `&copy=1`."""
    return text and text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def iso_time(written: Any) -> datetime | None:
    with suppress(TypeError, ValueError):
        moment = datetime.fromisoformat(written)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
