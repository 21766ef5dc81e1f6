"""A repository's issues, from GitHub's REST API."""

import os
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from httpx import URL

from ghvae.connectors.api import Api, Refusal
from ghvae.connectors.delivery import Cursor, Page
from ghvae.connectors.fields import joined, parse_time
from ghvae.connectors.paging import Listing, Post, newest_first
from ghvae.connectors.settings import Source
from ghvae.errors import SourceError
from ghvae.readers.exports.records import inner

OVERLAP = timedelta(hours=1)
REQUEST = {"state": "all", "sort": "updated", "direction": "desc", "per_page": 100}


def recognise(address: URL) -> dict[str, Any] | None:
    repository = re.match(r"/([\w.-]+)/([\w.-]+?)(?:\.git)?(?:/|$)", address.path)
    if address.host.removeprefix("www.") != "github.com" or not repository:
        return None
    if address.path.endswith(".atom"):
        return None
    keys = {"repository": f"{repository[1]}/{repository[2]}", "topic": repository[2]}
    return keys | ({"token_env": "GITHUB_TOKEN"} if os.environ.get("GITHUB_TOKEN") else {})


def pages(api: Api, source: Source, cursor: Cursor, home: Path) -> Iterator[Page]:
    token = api.token_in(source.token_env)

    def fetch(page: dict[str, str] | None) -> Listing:
        path = f"/repos/{source.repository}/issues"
        try:
            answer = api.request("GET", path, token, params=page or REQUEST)
        except Refusal as refusal:
            if refusal.status not in (401, 403, 404):
                raise
            raise SourceError(
                f"{refusal}. Check `repository`. A private one needs a token that may read its "
                "issues: make one at https://github.com/settings/personal-access-tokens, and put "
                "it in the variable that `token_env` names, such as GITHUB_TOKEN."
            ) from None
        # Only the link's query is followed, so that the token goes nowhere else.
        link = inner(answer.links, "next", "url")
        return Listing([_post(issue) for issue in answer.json], link and dict(URL(link).params))

    return newest_first(fetch, source, cursor, OVERLAP)


def _post(issue: dict[str, Any]) -> Post | datetime:
    updated = parse_time(issue.get("updated_at"))
    if updated and "pull_request" in issue:
        return updated
    body = re.sub(r"(?s)<!--.*?(?:-->|$)|```.*?(?:```|$)", "", issue.get("body") or "")
    return Post(
        issue["html_url"],
        parse_time(issue.get("created_at")),
        joined(issue.get("title"), body),  # less its template's hints, and its logs
        inner(issue, "user", "login"),
        issue["html_url"],
        {},
        listed_at=updated,
    )
