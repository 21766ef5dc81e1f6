"""Platforms' own JSON, recognised by its shape.

A platform turns a record into posts: the platform's object with COLUMNS set, so that any other
field can still be named by a flag.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from ghvae.sources.fields.texts import REMOVED

COLUMNS = ("id", "created_at", "text", "author", "is_repost", "post_url", "post_reach")
ROLES = {
    **{"id": "id", "time": "created_at", "text": "text", "author": "author"},
    **{"url": "post_url", "reach": "post_reach"},
}

Record = dict[str, Any]

SNOWFLAKE_EPOCH = datetime(2010, 11, 4, 1, 42, 54, 657_000, UTC)
_EDIT_WINDOW = timedelta(hours=2)
_BLUESKY_POST = "app.bsky.feed.post"


class Skip(NamedTuple):
    reason: str


Posts = Iterator[Record | Skip]


class Platform(NamedTuple):
    name: str
    has_shape: Callable[[Record], Any]
    posts: Callable[[Record], Posts]
    attributes: str  # the fields that sort its posts into groups; the rest is the API's own

    def matches(self, content: Any) -> bool:
        return isinstance(content, dict) and bool(self.has_shape(content))


def recognise(contents: Iterable[Any]) -> Platform | None:
    return next((one for content in contents for one in PLATFORMS if one.matches(content)), None)


def _post(record: Record, *values: Any) -> Record:
    return record | dict(zip(COLUMNS, values, strict=True))


def _total(record: Any, *keys: str) -> int | None:
    counts = [_inner(record, key) for key in keys]
    whole = [max(int(one), 0) for one in counts if re.fullmatch(r"-?[0-9]{1,12}", str(one))]
    return sum(whole) if whole else None


def _x_url(post_id: Any) -> str | None:
    return f"https://x.com/i/status/{post_id}" if str(post_id).isdigit() else None


def _bluesky_url(uri: str) -> str:
    account, _, key = uri.removeprefix("at://").partition(f"/{_BLUESKY_POST}/")
    return f"https://bsky.app/profile/{account}/post/{key}"


def _inner(record: Any, *keys: str) -> Any:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def _unescape(text: str | None) -> str | None:
    """X and Reddit escape these three alone; html.unescape would also rewrite `&copy=1`."""
    return text and text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _time(written: Any) -> datetime | None:
    with suppress(TypeError, ValueError):
        moment = datetime.fromisoformat(written)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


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
        _inner(original, "extended_tweet", "full_text")
        or original.get("full_text")
        or original.get("text")
    )
    post_id = tweet.get("id_str") or tweet.get("id")
    client = tweet.get("source") and re.sub(r"<[^<>]*>", "", str(tweet["source"]))
    # A retweet carries the counts of its original, which would then be counted many times.
    counts = ("favorite_count", "retweet_count", "reply_count", "quote_count")
    yield _post(
        tweet | {"source": client},
        post_id,
        tweet.get("created_at"),
        _unescape(text),
        _inner(tweet, "user", "screen_name"),
        original is not tweet,
        _x_url(post_id),
        _total(tweet, *counts) if original is tweet else 0,
    )


def _either(record: Any, name: str) -> Any:
    """X has renamed `tweet` to `post` in its fields, and old dumps keep the old names."""
    return _inner(record, name) or _inner(record, name.replace("tweet", "post"))


def _is_x_v2(record: Record) -> bool:
    data = record.get("data", record)
    tweet = data[0] if isinstance(data, list) and data else data
    if not isinstance(tweet, dict) or not {"id", "text"} <= tweet.keys():
        return _inner(record, "meta", "result_count") == 0
    marks = {"edit_history_tweet_ids", "referenced_tweets", "public_metrics", "note_tweet"}
    marks |= {mark.replace("tweet", "post") for mark in marks}
    envelope = {"includes", "matching_rules", "__twarc"} if "data" in record else set()
    return bool(
        marks & tweet.keys() or envelope & record.keys() or _inner(record, "meta", "result_count")
    )


def _x_v2(record: Record) -> Posts:
    data = record.get("data", record if "id" in record else None)
    if not data:
        if not record.keys() & {"errors", "meta"}:
            raise ValueError("neither a page nor a post")
        yield Skip("a page without posts")
        return
    included = {tweet["id"]: tweet for tweet in _either(record.get("includes"), "tweets") or ()}
    users = {user["id"]: user for user in _inner(record, "includes", "users") or ()}
    for tweet in data if isinstance(data, list) else [data]:
        references = _either(tweet, "referenced_tweets") or ()
        retweeted: Record = next(
            (one for one in references if one.get("type") in ("retweeted", "reposted")), {}
        )
        original = included.get(retweeted.get("id"), retweeted)  # twarc's flatten puts it inline
        original = original if "text" in original else tweet
        author = users.get(tweet.get("author_id")) or tweet.get("author")
        metrics = tweet.get("public_metrics")
        shares = "repost_count" if _inner(metrics, "repost_count") else "retweet_count"
        reactions = _total(metrics, "like_count", shares, "reply_count", "quote_count")
        yield _post(
            tweet,
            *_first_version(tweet),
            _unescape(_inner(_either(original, "note_tweet"), "text") or original.get("text")),
            _inner(author, "username") or tweet.get("author_id"),
            bool(retweeted),
            _x_url(tweet.get("id")),
            0 if retweeted else _total(metrics, "impression_count") or reactions,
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
    edited = _time(written)
    return first, written if edited and abs(edited - told) > _EDIT_WINDOW else told.isoformat()


def _is_reddit(record: Record) -> bool:
    thing = record["data"] if record.get("kind") in ("t1", "t3") and "data" in record else record
    return isinstance(thing, dict) and (
        "created_utc" in thing and bool(thing.keys() & {"body", "selftext"})
    )


def _reddit(record: Record) -> Posts:
    thing = record["data"] if "kind" in record and "data" in record else record
    parts = [thing["body"]] if "body" in thing else [thing.get("title"), thing.get("selftext")]
    text = "\n\n".join(part for part in parts if part and not re.match(REMOVED, part.strip()))
    yield _post(
        thing,
        thing.get("id"),
        thing.get("created_utc"),
        _unescape(text),
        thing.get("author"),
        False,
        _reddit_url(thing),
        _total(thing, "score", "num_comments"),
    )


def _reddit_url(thing: Record) -> str | None:
    """A submission's `url` is what it links to, and old dumps have no `permalink`."""
    if path := thing.get("permalink"):
        return f"https://www.reddit.com{path}" if str(path).startswith("/") else path
    if "body" not in thing:
        return thing.get("id") and f"https://www.reddit.com/comments/{thing['id']}"
    thread = str(thing.get("link_id") or "").removeprefix("t3_")
    return f"https://www.reddit.com/comments/{thread}/_/{thing.get('id')}" if thread else None


def _mastodon(status: Record) -> Posts:
    original = status.get("reblog") or status
    # The server sanitises content, so outside tags every < and > is escaped.
    lines = re.sub(r"<br\b[^<>]*>|</(?:p|li|blockquote)>", "\n", original["content"] or "")
    content = html.unescape(re.sub(r"<[^<>]*>", "", lines)).strip()
    yield _post(
        status,
        status.get("uri") or status.get("id"),
        status.get("created_at"),
        "\n".join(filter(None, [original.get("spoiler_text"), content])),
        _inner(status, "account", "acct"),
        original is not status,
        original.get("url") or original.get("uri"),
        _total(status, "favourites_count", "reblogs_count", "replies_count"),
    )


def _earlier(created: Any, seen: datetime | None) -> Any:
    """The client sets `createdAt`, so it may not lie after the time that the network saw."""
    times = [time for time in (_time(created), seen) if time]
    return min(times).isoformat() if times else created


def _is_jetstream(record: Record) -> bool:
    is_v2 = _inner(record, "payload", "did") and _inner(record, "payload", "seq") is not None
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
        seen = _time(flat.get("time"))
        if "time_us" in flat:
            seen = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=flat["time_us"])
        created = _earlier(flat["record"].get("createdAt"), seen)
        did = flat["did"]
        uri = f"at://{did}/{_BLUESKY_POST}/{flat['rkey']}"
        text, details = flat["record"].get("text"), _bluesky_details(flat["record"])
        yield _post(event | details, uri, created, text, did, False, _bluesky_url(uri), None)


def _bluesky_details(written: Record) -> Record:
    languages = written.get("langs")
    language = languages[0] if isinstance(languages, list) and languages else None
    return {"lang": language, "is_reply": "reply" in written}


def _is_bluesky(record: Record) -> bool:
    view = record.get("post", record)
    return str(_inner(view, "uri")).startswith("at://") and "record" in view


def _bluesky(record: Record) -> Posts:
    view = record.get("post", record)  # a feed wraps each postView
    yield _post(
        view | _bluesky_details(view["record"]),
        view["uri"],
        _earlier(view["record"].get("createdAt"), _time(view.get("indexedAt"))),
        view["record"].get("text"),
        _inner(view, "author", "handle") or _inner(view, "author", "did"),
        str(_inner(record, "reason", "$type")).endswith("reasonRepost"),
        _bluesky_url(view["uri"]),
        _total(view, "likeCount", "repostCount", "replyCount", "quoteCount"),
    )


def _is_mastodon(record: Record) -> bool:
    return {"uri", "content", "account"} <= record.keys()


_OF_X = "lang source place.country_code place.country possibly_sensitive user.verified"
PLATFORMS = (
    Platform("X API v1.1", _is_x_v1, _x_v1, _OF_X),
    Platform("X API v2", _is_x_v2, _x_v2, _OF_X),
    Platform("Reddit", _is_reddit, _reddit, "subreddit link_flair_text link_id domain over_18"),
    Platform(
        "Mastodon", _is_mastodon, _mastodon, "language application.name account.bot visibility"
    ),
    Platform("Bluesky Jetstream", _is_jetstream, _jetstream, "lang is_reply"),
    Platform("Bluesky", _is_bluesky, _bluesky, "lang is_reply"),
)
