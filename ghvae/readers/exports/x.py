"""X's API, in versions 1.1 and 2, and its account archive."""

import re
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
    unescape,
)

SNOWFLAKE_EPOCH = datetime(2010, 11, 4, 1, 42, 54, 657_000, UTC)
_EDIT_WINDOW = timedelta(hours=2)
_GROUPS = "lang source place.country_code place.country possibly_sensitive user.verified"


def _x_url(post_id: Any) -> str | None:
    return f"https://x.com/i/status/{post_id}" if str(post_id).isdigit() else None


def _is_x_v1(record: Record) -> bool:
    tweet = record.get("tweet", record)
    return (
        isinstance(tweet, dict)
        and {"id_str", "created_at"} <= tweet.keys()
        and bool({"text", "full_text"} & tweet.keys())
    )


def _x_v1(record: Record) -> Posts:
    if record.keys() & {"delete", "limit", "scrub_geo", "status_withheld", "disconnect", "warning"}:
        yield Skip("a notice of the stream")
        return
    tweet = record["tweet"] if isinstance(record.get("tweet"), dict) else record
    original = tweet.get("retweeted_status") or tweet
    text = (
        inner(original, "extended_tweet", "full_text")
        or original.get("full_text")
        or original.get("text")
    )
    post_id = tweet.get("id_str") or tweet.get("id")
    client = tweet.get("source") and re.sub(r"<[^<>]*>", "", str(tweet["source"]))
    # A retweet carries the counts of its original, which would then be counted many times.
    counts = ("favorite_count", "retweet_count", "reply_count", "quote_count")
    yield as_post(
        tweet | {"source": client},
        post_id,
        tweet.get("created_at"),
        unescape(text),
        inner(tweet, "user", "screen_name"),
        original is not tweet,
        _x_url(post_id),
        total(tweet, *counts) if original is tweet else 0,
    )


def _either(record: Any, name: str) -> Any:
    """X has renamed `tweet` to `post` in its fields, and old dumps keep the old names."""
    return inner(record, name) or inner(record, name.replace("tweet", "post"))


def _is_x_v2(record: Record) -> bool:
    data = record.get("data", record)
    tweet = data[0] if isinstance(data, list) and data else data
    if not isinstance(tweet, dict) or not {"id", "text"} <= tweet.keys():
        return inner(record, "meta", "result_count") == 0
    marks = {"edit_history_tweet_ids", "referenced_tweets", "public_metrics", "note_tweet"}
    marks |= {mark.replace("tweet", "post") for mark in marks}
    envelope = {"includes", "matching_rules", "__twarc"} if "data" in record else set()
    return bool(
        marks & tweet.keys() or envelope & record.keys() or inner(record, "meta", "result_count")
    )


def _x_v2(record: Record) -> Posts:
    data = record.get("data", record if "id" in record else None)
    if not data:
        if not record.keys() & {"errors", "meta"}:
            raise ValueError("neither a page nor a post")
        yield Skip("a page without posts")
        return
    included = {tweet["id"]: tweet for tweet in _either(record.get("includes"), "tweets") or ()}
    users = {user["id"]: user for user in inner(record, "includes", "users") or ()}
    for tweet in data if isinstance(data, list) else [data]:
        references = _either(tweet, "referenced_tweets") or ()
        retweeted: Record = next(
            (one for one in references if one.get("type") in ("retweeted", "reposted")), {}
        )
        original = included.get(retweeted.get("id"), retweeted)  # twarc's flatten puts it inline
        original = original if "text" in original else tweet
        author = users.get(tweet.get("author_id")) or tweet.get("author")
        metrics = tweet.get("public_metrics")
        shares = "repost_count" if inner(metrics, "repost_count") else "retweet_count"
        reactions = total(metrics, "like_count", shares, "reply_count", "quote_count")
        yield as_post(
            tweet,
            *_first_version(tweet),
            unescape(inner(_either(original, "note_tweet"), "text") or original.get("text")),
            inner(author, "username") or tweet.get("author_id"),
            bool(retweeted),
            _x_url(tweet.get("id")),
            0 if retweeted else total(metrics, "impression_count") or reactions,
        )


def _first_version(tweet: Record) -> tuple[Any, Any]:
    """The id and time of a tweet before any edit, so that its versions are one post.

    An id tells its time, which also serves where `created_at` was not asked for.
    """
    first = (_either(tweet, "edit_history_tweet_ids") or [tweet.get("id")])[0]
    written = tweet.get("created_at")
    if (written and first == tweet.get("id")) or not re.fullmatch(r"\d{15,19}", str(first)):
        return first, written
    told = (SNOWFLAKE_EPOCH + timedelta(milliseconds=int(first) >> 22)).replace(microsecond=0)
    edited = iso_time(written)
    return first, written if edited and abs(edited - told) > _EDIT_WINDOW else told.isoformat()


_ORIGINS = {"time": "created_at", "text": "the whole text", "id": "id"}
X_V1 = Platform("X API v1.1", _is_x_v1, _x_v1, _ORIGINS | {"author": "user.screen_name"}, _GROUPS)
X_V2 = Platform("X API v2", _is_x_v2, _x_v2, _ORIGINS | {"author": "username"}, _GROUPS)
