"""An app's reviews in one country of Apple's App Store, from the public feed."""

import re
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from httpx import URL

from ghvae.connectors.api import Api
from ghvae.connectors.delivery import Cursor, Page
from ghvae.connectors.fields import from_slug, joined, parse_time
from ghvae.connectors.paging import Listing, Post, newest_first
from ghvae.connectors.settings import Source
from ghvae.readers.exports.records import inner

LAST_PAGE, PAGE_SIZE = 10, 50  # the feed holds no more
OVERLAP = timedelta(days=3)  # a review is listed only once Apple has approved it


def recognise(address: URL) -> dict[str, Any] | None:
    app = re.fullmatch(r"(?:/([a-z]{2}))?/app(?:/([^/]+))?/id([0-9]+)/?", address.path)
    if address.host not in ("apps.apple.com", "itunes.apple.com") or not app:
        return None
    return {"app": app[3], "country": app[1] or "us", "topic": from_slug(app[2] or app[3])}


def pages(api: Api, source: Source, cursor: Cursor, home: Path) -> Iterator[Page]:
    country = source.country or "us"

    def fetch(page: int | None) -> Listing:
        page = page or 1
        path = f"/{country}/rss/customerreviews/page={page}/id={source.app}/sortby=mostrecent/json"
        entries = api.call("GET", path)["feed"].get("entry", [])
        entries = entries if isinstance(entries, list) else [entries]  # a lone one is not a list
        more = len(entries) >= PAGE_SIZE and page < LAST_PAGE
        reviews = [entry for entry in entries if "im:rating" in entry]  # or it is the app itself
        return Listing([_post(review, country) for review in reviews], page + 1 if more else None)

    return newest_first(fetch, source, cursor, OVERLAP)


def _post(review: dict[str, Any], country: str) -> Post:
    labels = {key: inner(value, "label") for key, value in review.items()}
    return Post(
        labels["id"],
        parse_time(labels.get("updated")),
        joined(labels.get("title"), labels.get("content")),
        inner(review, "author", "name", "label"),
        inner(review, "link", "attributes", "href"),
        {"stars": labels["im:rating"], "version": labels.get("im:version"), "country": country},
    )
