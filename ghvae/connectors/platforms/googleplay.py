"""The reviews of one's own app, from the Google Play Developer API."""

import json
import os
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import jwt
from httpx import URL

from ghvae.connectors.api import Api, Refusal, origin
from ghvae.connectors.delivery import Cursor, Page
from ghvae.connectors.fields import joined, parse_time
from ghvae.connectors.paging import Listing, Post, newest_first
from ghvae.connectors.settings import Source
from ghvae.errors import SourceError
from ghvae.readers.exports.records import inner

KEPT = timedelta(days=7)  # the API lists only the reviews written or edited in the last week
OVERLAP = timedelta(days=2)  # Google holds a review back while it checks it
PAGE_SIZE = 100
SCOPE = "https://www.googleapis.com/auth/androidpublisher"
HOW_TO_GET_A_KEY = (
    "Google Play gives reviews only to the app's own developer. In Google Cloud, enable the "
    "Google Play Android Developer API, create a service account and download its JSON key. In "
    "Play Console, under Users and permissions, invite the account's address and let it reply to "
    "reviews. Then set {} to the key's path."
)


def recognise(address: URL) -> dict[str, Any] | None:
    if address.host != "play.google.com" or not (package := address.params.get("id")):
        return None
    return {"app": package, "topic": package}


def pages(api: Api, source: Source, cursor: Cursor, home: Path) -> Iterator[Page]:
    variable = source.token_env or "GOOGLE_APPLICATION_CREDENTIALS"
    api.require_privacy()
    token = _access_token(variable)

    def fetch(page: str | None) -> Listing:
        path = f"/androidpublisher/v3/applications/{source.app}/reviews"
        params = {"maxResults": PAGE_SIZE} | ({"token": page} if page else {})
        try:
            answer = api.call("GET", path, token, params=params)
        except Refusal as refusal:
            if refusal.status in (401, 403):
                raise SourceError(f"{refusal}. {HOW_TO_GET_A_KEY.format(variable)}") from None
            raise
        return Listing(
            [_post(review, source) for review in answer.get("reviews", [])],
            inner(answer, "tokenPagination", "nextPageToken"),
            datetime.now(UTC) - KEPT,
        )

    return newest_first(fetch, source, cursor, OVERLAP)


def _post(review: dict[str, Any], source: Source) -> Post:
    comment = review["comments"][0]["userComment"]  # a developer's reply comes second
    return Post(
        review["reviewId"],
        parse_time(inner(comment, "lastModified", "seconds")),
        joined(*comment.get("text", "").split("\t")),  # a tab follows the title
        review.get("authorName"),
        f"https://play.google.com/store/apps/details?id={source.app}&reviewId={review['reviewId']}",
        {
            "stars": comment.get("starRating"),
            "version": comment.get("appVersionName"),
            "device": comment.get("device"),
        },
    )


def _access_token(variable: str) -> str:
    """Exchange a signed assertion for a token, as RFC 7523 has it."""
    now = int(datetime.now(UTC).timestamp())
    try:
        key = json.loads(Path(os.environ[variable]).expanduser().read_bytes())
        claims = {"iss": key["client_email"], "scope": SCOPE, "aud": key["token_uri"]}
        signed = jwt.encode(claims | {"iat": now, "exp": now + 3600}, key["private_key"], "RS256")
    except (OSError, KeyError, TypeError, ValueError, jwt.PyJWTError):
        raise SourceError(
            f"{variable} names no service account's key. {HOW_TO_GET_A_KEY.format(variable)}"
        ) from None
    issuer = URL(key["token_uri"])
    with closing(Api(origin(issuer))) as api:
        api.require_privacy()
        grant = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": signed}
        return str(inner(api.call("POST", issuer.path, data=grant), "access_token"))
