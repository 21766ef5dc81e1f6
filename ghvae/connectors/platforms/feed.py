"""An RSS or Atom feed.

Beside the poller's keys, the cursor holds `conditions`, which make the next request conditional,
and `undated`, the time at which each entry without a date was first seen.
"""

import calendar
import hashlib
import io
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import feedparser
from httpx import URL

from ghvae.connectors.api import Api
from ghvae.connectors.delivery import Cursor, Page
from ghvae.connectors.fields import from_html, joined, parse_time
from ghvae.connectors.paging import Listing, Post, newest_first
from ghvae.connectors.settings import Source
from ghvae.errors import SourceError
from ghvae.readers.exports.records import inner

OVERLAP = timedelta(0)  # there is one page, and it is read whole
CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def recognise(address: URL) -> dict[str, Any] | None:
    return {"url": str(address.copy_with(fragment=None)), "topic": address.host}


def pages(api: Api, source: Source, cursor: Cursor, home: Path) -> Iterator[Page]:
    conditions = cursor.get("conditions", {})
    answer = api.request("GET", source.address, headers=conditions, wants_json=False)
    if answer.status == 304:
        yield Page([], cursor | {"polled": datetime.now(UTC).isoformat()})
        return
    # As a stream, since feedparser would take text for a path or an address to open.
    feed = feedparser.parse(io.BytesIO(answer.body), resolve_relative_uris=False)
    if not feed.get("version"):
        raise SourceError(f"{source.label} is not an RSS or Atom feed. Check `url`.")

    undated, posts = {}, []
    for post in map(_post, feed.entries):
        if not post.created_at:
            key, now = _digest(post.id), datetime.now(UTC).isoformat()
            undated[key] = cursor.get("undated", {}).get(key, now)
            post = post._replace(created_at=parse_time(undated[key]))
        posts.append(post)
    posts.sort(key=lambda post: str(post.created_at), reverse=True)
    headers = answer.headers
    conditions = {ask: headers[name] for name, ask in CONDITIONS.items() if name in headers}
    for page in newest_first(lambda _: Listing([*posts]), source, cursor, OVERLAP):
        yield page._replace(cursor=page.cursor | {"conditions": conditions, "undated": undated})


def _post(entry: Any) -> Post:
    content = entry.content[0].value if entry.get("content") else entry.get("summary")
    title = entry.get("title")
    if inner(entry, "title_detail", "type") != "text/plain":
        title = from_html(title)
    text = joined(title, from_html(content))
    written = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    return Post(
        entry.get("id") or entry.get("link") or _digest(text),
        parse_time(calendar.timegm(written)) if written else None,
        text,
        entry.get("author"),
        entry.get("link"),
        {},
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
