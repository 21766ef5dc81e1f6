"""The public posts of a Discourse forum, or of one of its categories."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from httpx import URL

from ghvae.connectors.api import Api, origin
from ghvae.connectors.delivery import Cursor, Page
from ghvae.connectors.fields import from_html, joined, parse_time
from ghvae.connectors.paging import Listing, Post, newest_first
from ghvae.connectors.settings import Source

OVERLAP = timedelta(days=1)  # the list is in the order of writing, so later edits are not seen


def recognise(address: URL) -> dict[str, Any] | None:
    # A forum may be installed in a folder, before any of its own routes.
    routes = r"/(?:c|t|u|tags?|latest|top|new|hot|categories|search|about)(?:/|$)"
    folder = re.split(routes, address.path)[0].rstrip("/")
    category = re.search(r"/c/(?:[^/]+/)+?([0-9]+)(?:/|$)", address.path)
    keys = {"url": origin(address) + folder, "topic": address.host}
    return keys | ({"category": int(category[1])} if category else {})


def pages(api: Api, source: Source, cursor: Cursor, home: Path) -> Iterator[Page]:
    def fetch(before: int | None) -> Listing:
        answer = api.call("GET", "/posts.json", params={"before": before} if before else {})
        posts = answer["latest_posts"]
        oldest = min((post["id"] for post in posts), default=None)
        return Listing([_post(post, source) for post in posts], oldest)

    return newest_first(fetch, source, cursor, OVERLAP)


def _post(post: dict[str, Any], source: Source) -> Post | datetime:
    written, is_reply = parse_time(post.get("created_at")), post["post_number"] > 1
    if written and source.category not in (None, post.get("category_id")):
        return written
    return Post(
        f"{source.server}/p/{post['id']}",
        written,
        joined(None if is_reply else post.get("topic_title"), from_html(post.get("cooked"))),
        post.get("username"),
        f"{source.server}/t/{post['topic_slug']}/{post['topic_id']}/{post['post_number']}",
        {"is_reply": is_reply, "is_staff": bool(post.get("staff"))},
    )
