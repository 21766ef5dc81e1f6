"""Bluesky's Jetstream, search results and feeds."""

from datetime import UTC, datetime, timedelta
from typing import Any

from ghvae.readers.exports.records import (
    Platform,
    Posts,
    Record,
    Skip,
    as_post,
    inner,
    iso_time,
    total,
)

_BLUESKY_POST = "app.bsky.feed.post"


def _bluesky_url(uri: str) -> str:
    account, _, key = uri.removeprefix("at://").partition(f"/{_BLUESKY_POST}/")
    return f"https://bsky.app/profile/{account}/post/{key}"


def _earlier(created: Any, seen: datetime | None) -> Any:
    """The client sets `createdAt`, so it may not lie after the time that the network saw."""
    times = [time for time in (iso_time(created), seen) if time]
    return min(times).isoformat() if times else created


def _is_jetstream(record: Record) -> bool:
    is_v2 = inner(record, "payload", "did") and inner(record, "payload", "seq") is not None
    return bool(is_v2) or {"did", "time_us"} <= record.keys()


def _jetstream(event: Record) -> Posts:
    flat = event.get("payload") or event | (event.get("commit") or {})
    if not flat.keys() & {"did", "$type", "error"}:
        raise ValueError("not an event")
    if flat.get("collection") != _BLUESKY_POST:
        yield Skip("not a post")
    elif flat.get("operation") != "create":
        yield Skip("a deletion or an edit")
    else:
        seen = iso_time(flat.get("time"))
        if "time_us" in flat:
            seen = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=flat["time_us"])
        created = _earlier(flat["record"].get("createdAt"), seen)
        did = flat["did"]
        uri = f"at://{did}/{_BLUESKY_POST}/{flat['rkey']}"
        text, details = flat["record"].get("text"), _bluesky_details(flat["record"])
        yield as_post(event | details, uri, created, text, did, False, _bluesky_url(uri), None)


def _bluesky_details(written: Record) -> Record:
    languages = written.get("langs")
    language = languages[0] if isinstance(languages, list) and languages else None
    return {"lang": language, "is_reply": "reply" in written}


def _is_bluesky(record: Record) -> bool:
    view = record.get("post", record)
    return str(inner(view, "uri")).startswith("at://") and "record" in view


def _account(author: Any) -> Any:
    """Every account whose handle cannot be verified is called `handle.invalid`."""
    handle = inner(author, "handle")
    return inner(author, "did") if handle in (None, "handle.invalid") else handle


def _bluesky(record: Record) -> Posts:
    view = record.get("post", record)  # a feed wraps each postView
    yield as_post(
        view | _bluesky_details(view["record"]),
        view["uri"],
        _earlier(view["record"].get("createdAt"), iso_time(view.get("indexedAt"))),
        view["record"].get("text"),
        _account(view.get("author")),
        str(inner(record, "reason", "$type")).endswith("reasonRepost"),
        _bluesky_url(view["uri"]),
        total(view, "likeCount", "repostCount", "replyCount", "quoteCount"),
    )


_ORIGINS = {"time": "record.createdAt", "text": "record.text", "id": "uri"}
JETSTREAM = Platform(
    "Bluesky Jetstream", _is_jetstream, _jetstream, _ORIGINS | {"author": "did"}, "lang is_reply"
)
BLUESKY = Platform(
    "Bluesky", _is_bluesky, _bluesky, _ORIGINS | {"author": "author.handle"}, "lang is_reply"
)
