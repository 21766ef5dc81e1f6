"""A Mastodon hashtag timeline, paged forward with `min_id`.

The cursor holds `since`, the oldest time wanted; `anchor`, the id from which the timeline is read
again; `min_id`, from which the next poll goes on instead; and `reread_at`, when that lapses.
"""

import logging
import re
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote

from httpx import URL

from ghvae.connectors.api import Api, Refusal, origin
from ghvae.connectors.delivery import Cursor, Page
from ghvae.connectors.fields import parse_time
from ghvae.connectors.settings import Source
from ghvae.errors import SourceError

log = logging.getLogger(__name__)

PAGE_SIZE = 40
# A status that reaches the server late gets an id from when it was written, behind ids already
# read. So each poll reads the last day again, or as much of it as is cheap.
OVERLAP = timedelta(hours=24)
MAX_OVERLAP_STATUSES = 2_000
# A server allows 300 pages in 15 minutes for all sources together, and new statuses come last. So
# an overlap of more than a few pages is read once an hour, however often the source is polled.
CHEAP_OVERLAP_STATUSES = 5 * PAGE_SIZE
REREAD_EVERY = timedelta(hours=1)

Status = dict[str, Any]


def recognise(address: URL) -> dict[str, Any] | None:
    page = re.fullmatch(r"(?:/deck)?/tags/([^/.]+)/?", address.path)
    search = re.fullmatch(r"#?(\w+)", address.params.get("q", ""))
    if not (tag := page or (address.path.endswith("/search") and search)):
        return None
    return {"url": origin(address), "hashtag": tag[1]}


def pages(api: Api, source: Source, cursor: Cursor, home: Path) -> Iterator[Page]:
    now = datetime.now(UTC)
    since = parse_time(cursor.get("since")) or now - timedelta(days=source.backfill_days)
    anchor = cursor.get("anchor") or _first_id(_timeline(api, source), since)
    if anchor is None:
        log.warning("%s is empty: the hashtag is unused, or the feed disabled.", source.label)
        yield Page([], {"since": since.isoformat()})
        return

    min_id, reread_at = cursor.get("min_id") or anchor, parse_time(cursor.get("reread_at"))
    if reread_at and reread_at <= now:
        min_id, reread_at = anchor, None
    times = {"since": since.isoformat(), "reread_at": reread_at and reread_at.isoformat()}
    overlap: deque[Status] = deque()
    # A short page is not the end: the server filters a page after cutting it.
    while statuses := _timeline(api, source, min_id=min_id):
        if statuses[-1]["id"] == min_id:
            raise SourceError(f"{api.server} does not page by min_id. Is it a Mastodon server?")
        min_id = statuses[-1]["id"]
        overlap.extend(statuses)
        while overlap and (
            len(overlap) > MAX_OVERLAP_STATUSES or _is_before(overlap[0], now - OVERLAP)
        ):
            anchor = overlap.popleft()["id"]
        wanted = [status for status in statuses if not _is_before(status, since)]
        yield Page(wanted, times | {"anchor": anchor, "min_id": min_id})
    if not reread_at and len(overlap) > CHEAP_OVERLAP_STATUSES:
        times["reread_at"] = (now + REREAD_EVERY).isoformat()
    yield Page([], times | {"anchor": anchor, "min_id": min_id if times["reread_at"] else None})


def _timeline(api: Api, source: Source, **params: str) -> list[Status]:
    """One page, oldest first. An empty page is believed the second time."""
    return _page(api, source, params) or _page(api, source, params)


def _page(api: Api, source: Source, params: dict[str, str]) -> list[Status]:
    path = f"/api/v1/timelines/tag/{quote(source.subject, safe='')}"
    try:
        token = api.token_in(source.token_env)
        answer = api.call("GET", path, token, params={"limit": PAGE_SIZE, **params})
    except Refusal as refusal:
        if refusal.status not in (401, 403, 422):
            advice = "Check `url` and `hashtag`."
        elif source.token_env:
            advice = f"Check that {source.token_env} holds its token, with the scope read:statuses."
        else:
            advice = (
                "This server wants an access token. Make one with the scope read:statuses under "
                "Preferences, Development; put it in an environment variable, and name that in "
                "`token_env` (--token-env)."
            )
        raise SourceError(f"{refusal}. {advice}") from None
    if not isinstance(answer, list) or not all(
        isinstance(status, dict) and isinstance(status.get("id"), str) for status in answer
    ):
        raise SourceError(f"{api.server} did not answer with statuses. Check `url`.")
    return sorted(answer, key=lambda status: (len(status["id"]), status["id"]))


def _first_id(latest: list[Status], since: datetime) -> str | None:
    """An id before every status from `since` on.

    Mastodon's ids are milliseconds shifted by 16 bits, but the API does not promise it. Where the
    latest statuses do not bear it out, the whole timeline is read.
    """
    if not latest:
        return None
    if 2 * sum(map(_id_tells_time, latest)) > len(latest):
        return str((int(since.timestamp()) - 1) * 1000 << 16)
    return "0"


def _id_tells_time(status: Status) -> bool:
    written = parse_time(status.get("created_at"))
    if written is None or not status["id"].isdecimal() or len(status["id"]) > 20:
        return False
    return abs((int(status["id"]) >> 16) / 1000 - written.timestamp()) < 3600


def _is_before(status: Status, moment: datetime) -> bool:
    written = parse_time(status.get("created_at"))
    return written is not None and written < moment
