"""A game's reviews, from Steam's IUserReviewsService."""

import json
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

OVERLAP = timedelta(hours=6)
REQUEST = {
    "filter": 2,  # by the time of the last edit
    "purchase_type": 1,  # bought anywhere
    "languages": ["all"],
    "filter_offtopic_activity": False,  # or a review bomb would be hidden
    "num_per_page": 100,
}


def recognise(address: URL) -> dict[str, Any] | None:
    app = re.match(r"/app/([0-9]+)(?:/(?!reviews)([^/]+))?", address.path)
    if address.host not in ("store.steampowered.com", "steamcommunity.com") or not app:
        return None
    return {"app": app[1], "topic": from_slug(app[2] or "") or f"Steam {app[1]}"}


def pages(api: Api, source: Source, cursor: Cursor, home: Path) -> Iterator[Page]:
    def fetch(page: str | None) -> Listing:
        request = json.dumps(REQUEST | {"appid": int(source.subject), "cursor": page or "*"})
        path = "/IUserReviewsService/GetAppReviews/v1/"
        answer = api.call("GET", path, params={"input_json": request})["response"]
        reviews = answer.get("reviews", [])
        return Listing([_post(review, source) for review in reviews], answer.get("cursor"))

    return newest_first(fetch, source, cursor, OVERLAP)


def _post(review: dict[str, Any], source: Source) -> Post:
    author = inner(review, "author", "steamid")
    return Post(
        str(review["recommendationid"]),
        parse_time(review.get("timestamp_updated")),  # as in the app stores, an edit is news
        joined(review.get("review")),
        author,
        f"https://steamcommunity.com/profiles/{author}/recommended/{source.app}/",
        {"recommended": int(bool(review.get("voted_up")))},
    )
