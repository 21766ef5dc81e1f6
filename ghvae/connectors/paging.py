"""The poller of every platform that lists posts newest first, a page at a time.

A pass reads from the top of the list down to what earlier passes stored, and a little further for
late and edited posts. The cursor holds:

- `first`, the oldest time wanted;
- `newest` and `polled`, the newest post and the start of the last finished pass;
- `unfinished`, where a pass that was cut short goes on.
"""

import logging
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ghvae.connectors.api import Refusal
from ghvae.connectors.delivery import Cursor, Gap, Page
from ghvae.connectors.settings import Source
from ghvae.errors import SourceError

log = logging.getLogger(__name__)


class Post(NamedTuple):
    id: str
    created_at: datetime | None
    text: str
    author: str | None
    url: str | None
    details: dict[str, Any]  # the rating, if there is one, and the attributes
    listed_at: datetime | None = None  # what the list is sorted by, if not `created_at`

    def record(self) -> dict[str, Any]:
        created_at = self.created_at and self.created_at.isoformat()
        named = {"id": self.id, "created_at": created_at, "text": self.text}
        return named | {"author": self.author, "url": self.url} | self.details


class Listing(NamedTuple):
    posts: list[Post | datetime]  # a time alone stands for an item that is not wanted
    next: Any = None  # what fetches the following page, as JSON; None at the end
    horizon: datetime | None = None  # where the platform is known to keep nothing older


class _Pass(Struct, frozen=True):
    started_at: datetime
    next: Any = None
    newest: datetime | None = None
    oldest: datetime | None = None


class _Position(Struct, frozen=True):
    first: datetime
    newest: datetime | None = None
    polled: datetime | None = None
    unfinished: _Pass | None = None


Fetch = Callable[[Any], Listing]


def newest_first(
    fetch: Fetch, source: Source, cursor: Cursor, overlap: timedelta
) -> Iterator[Page]:
    """`fetch` takes None for the first page. `overlap` is how late a post may reach the list."""
    first = datetime.now(UTC) - timedelta(days=source.backfill_days)
    position = msgspec.convert({"first": first} | cursor, _Position)
    if position.unfinished:
        try:
            for page in _read_down(fetch, source, position, position.unfinished, overlap):
                yield page
            position = msgspec.convert(page.cursor, _Position)
        except Refusal:
            log.info("%s starts from the top, since its page token has lapsed.", source.label)
    yield from _read_down(fetch, source, position, _Pass(datetime.now(UTC)), overlap)


def _read_down(
    fetch: Fetch, source: Source, position: _Position, current: _Pass, overlap: timedelta
) -> Iterator[Page]:
    wanted = max(position.first, position.newest - overlap) if position.newest else position.first
    read_through = max(filter(None, [position.first, position.newest, position.polled]))
    while True:
        listing = _believed(fetch, current.next, source)
        times = [time for time in map(_listed_at, listing.posts) if time]
        stuck = listing.next == current.next
        current = _Pass(
            current.started_at,
            listing.next,
            # A post that is dated in the future must not move the cursor.
            _extreme(max, current.newest, *(t for t in times if t <= current.started_at)),
            _extreme(min, current.oldest, *times),
        )
        records = [
            post.record()
            for post in listing.posts
            if isinstance(post, Post) and (post.created_at or position.first) >= position.first
        ]
        # By the page's last item, since a single backdated post says nothing of those after it.
        arrived = bool(times) and times[-1] < wanted
        if arrived or stuck or not listing.posts or listing.next is None:
            break
        so_far = Gap(read_through, current.oldest or current.started_at)
        yield Page(records, msgspec.to_builtins(replace(position, unfinished=current)), so_far)

    # A first poll that runs out of posts has found the start of the history, not a gap in it.
    reached = listing.horizon or current.oldest
    ran_out = not arrived and position.newest is not None
    gap = Gap(read_through, reached if reached and ran_out else read_through)
    newest = _extreme(max, position.newest, current.newest)
    # An empty list may be a fault of the platform's, so it vouches for no time.
    polled = current.started_at if reached else position.polled
    yield Page(records, msgspec.to_builtins(_Position(position.first, newest, polled)), gap)


def _believed(fetch: Fetch, token: Any, source: Source) -> Listing:
    """One page. An empty one is believed the second time."""
    try:
        listing = fetch(token)
        return listing if listing.posts else fetch(token)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise SourceError(
            f"{source.server} did not answer as a {source.kind} source does. Check `url`."
        ) from None


def _listed_at(item: Post | datetime) -> datetime | None:
    return item.listed_at or item.created_at if isinstance(item, Post) else item


def _extreme(choose: Callable[..., Any], *times: datetime | None) -> datetime | None:
    return choose(filter(None, times), default=None)
