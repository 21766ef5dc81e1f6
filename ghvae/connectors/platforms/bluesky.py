"""A Bluesky search, read in slices of time, oldest slice first.

The search answers newest first, and its own cursor may not reach every hit, so a slice is paged
by lowering `until`. A server bounds and sorts either by the time of indexing, or by the earlier of
that and the post's own time, and does not say which.

Our cursor holds `since`, before which all is stored, and for an unfinished slice its `end` and
the `until` that it had reached.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from httpx import URL

from ghvae.connectors.api import Api, Refusal
from ghvae.connectors.delivery import Cursor, Page
from ghvae.connectors.fields import parse_time
from ghvae.connectors.platforms.bluesky_session import Session
from ghvae.connectors.settings import Source
from ghvae.errors import SourceError

PAGE_SIZE = 100
SLICE = timedelta(days=1)
OVERLAP = timedelta(hours=6)  # a post may be indexed well after it was written
TICK = timedelta(milliseconds=1)

Post = dict[str, Any]


class _Hits(msgspec.Struct):
    posts: list[Post]
    cursor: str | None = None


Search = Callable[[datetime, datetime, str | None], _Hits]


def recognise(address: URL) -> dict[str, Any] | None:
    if address.host != "bsky.app":
        return None
    if address.path.startswith("/hashtag/"):
        tag = address.path.split("/")[2]
        return {"query": f"#{tag}", "topic": tag}
    return {"query": address.params["q"]} if address.params.get("q") else None


def pages(api: Api, source: Source, cursor: Cursor, home: Path) -> Iterator[Page]:
    search = partial(_search, Session(api, home), source.subject)
    now = _to_tick(datetime.now(UTC))
    since = parse_time(cursor.get("since")) or now - timedelta(days=source.backfill_days)
    end, until = parse_time(cursor.get("end")), parse_time(cursor.get("until"))
    span, newest = SLICE, since
    while since < now:
        end = end or min(since + span, now)
        for posts, reached in _slice(search, since, until or end):
            newest = max([newest, *_times(posts, _sort_at, since, end)])
            position = {"since": _stamp(since), "end": _stamp(end), "until": _stamp(reached)}
            yield Page(posts, position)
        span = SLICE if newest > since else 2 * span  # cross a quiet stretch in few calls
        since, end, until = end, None, None
    # Silence may be a search that is down, so the cursor never passes the newest post.
    yield Page([], {"since": _stamp(min(newest, now - OVERLAP)), "end": None, "until": None})


def _slice(
    search: Search, since: datetime, until: datetime
) -> Iterator[tuple[list[Post], datetime]]:
    """Yield each page's new posts, with the `until` from which nothing would be missed."""
    seen: set[str] = set()
    page_cursor, tied = None, False
    while since < until:
        hits = search(since, until, page_cursor)
        if not hits.posts and not hits.cursor:
            hits = search(since, until, page_cursor)  # an empty page is believed the second time
        fresh = [post for post in hits.posts if str(post.get("uri")) not in seen]
        seen.update(str(post.get("uri")) for post in fresh)

        # `until` is exclusive, and posts of the oldest instant may lie on both sides of the cut.
        # The time of indexing is never the earlier, so it is a safe bound on either server. Where
        # no post has it in range, the server can only be using the other.
        times = _times(hits.posts, _indexed_at, since, until)
        times = times or _times(hits.posts, _sort_at, since, until)
        tied = tied or bool(times)
        if times and min(times) + TICK < until:
            until, page_cursor, tied = min(times) + TICK, None, False
        elif hits.cursor and hits.cursor != page_cursor:
            page_cursor = hits.cursor
        else:
            until, page_cursor, tied = until - TICK if tied else since, None, False
        yield fresh, until


def _search(
    session: Session, query: str, since: datetime, until: datetime, cursor: str | None
) -> _Hits:
    params = {"q": query, "sort": "latest", "limit": PAGE_SIZE}
    params |= {"since": _stamp(since), "until": _stamp(until)}
    if cursor:
        params["cursor"] = cursor
    try:
        return msgspec.convert(session.get("app.bsky.feed.searchPosts", params), _Hits)
    except Refusal as refusal:
        raise SourceError(f"{refusal} to the search. Check `query` and `url`.") from None
    except msgspec.ValidationError:
        raise SourceError("The search did not answer with posts. Check `url`.") from None


def _times(
    posts: list[Post], time_of: Callable[[Post], datetime | None], since: datetime, until: datetime
) -> list[datetime]:
    """The posts' times, where they lie in the range asked for."""
    return [time for time in map(time_of, posts) if time and since <= time < until]


def _indexed_at(post: Post) -> datetime | None:
    time = parse_time(post.get("indexedAt"))
    return _to_tick(time) if time else None


def _sort_at(post: Post) -> datetime | None:
    record = post.get("record")
    created = record.get("createdAt") if isinstance(record, dict) else None
    times = [time for time in map(parse_time, (created, post.get("indexedAt"))) if time]
    return _to_tick(min(times)) if times else None


def _to_tick(moment: datetime) -> datetime:
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


def _stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
