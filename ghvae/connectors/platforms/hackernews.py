"""The stories and comments that match a search, from Hacker News's search API."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from httpx import URL

from ghvae.connectors.api import Api
from ghvae.connectors.delivery import Cursor, Page
from ghvae.connectors.fields import from_html, joined, parse_time
from ghvae.connectors.paging import Listing, Post, newest_first
from ghvae.connectors.settings import Source

OVERLAP = timedelta(hours=3)  # a comment can be edited for two hours
PAGE_SIZE = 200


def recognise(address: URL) -> dict[str, Any] | None:
    query = address.params.get("query") or address.params.get("q")
    if address.host != "hn.algolia.com" or not query:
        return None
    return {"query": query, "topic": query.strip('"')}


def pages(api: Api, source: Source, cursor: Cursor, home: Path) -> Iterator[Page]:
    def fetch(until: int | None) -> Listing:
        # A search gives at most 1,000 hits, so it is paged by time. The bound is inclusive, since
        # posts of one second may lie on both sides of a page's end.
        params = {"query": source.subject, "tags": "(story,comment)", "hitsPerPage": PAGE_SIZE}
        params |= {"typoTolerance": "false"}
        params |= {"numericFilters": f"created_at_i<={until}"} if until else {}
        hits = api.call("GET", "/api/v1/search_by_date", params=params)["hits"]
        oldest = hits[-1]["created_at_i"] if len(hits) >= PAGE_SIZE else None
        return Listing([_post(hit) for hit in hits], oldest)

    return newest_first(fetch, source, cursor, OVERLAP)


def _post(hit: dict[str, Any]) -> Post:
    link = f"https://news.ycombinator.com/item?id={hit['objectID']}"
    return Post(
        link,
        parse_time(hit.get("created_at_i")),
        joined(hit.get("title"), from_html(hit.get("story_text") or hit.get("comment_text"))),
        hit.get("author"),
        link,
        {"is_reply": bool(hit.get("comment_text"))},
    )
