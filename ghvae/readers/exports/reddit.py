"""Reddit's comments and submissions, from dumps and listings."""

import re

from ghvae.readers.exports.records import Platform, Posts, Record, as_post, total, unescape
from ghvae.readers.fields.texts import REMOVED


def _is_reddit(record: Record) -> bool:
    thing = record["data"] if record.get("kind") in ("t1", "t3") and "data" in record else record
    return isinstance(thing, dict) and (
        "created_utc" in thing and bool(thing.keys() & {"body", "selftext"})
    )


def _reddit(record: Record) -> Posts:
    thing = record["data"] if "kind" in record and "data" in record else record
    parts = [thing["body"]] if "body" in thing else [thing.get("title"), thing.get("selftext")]
    text = "\n\n".join(part for part in parts if part and not re.match(REMOVED, part.strip()))
    yield as_post(
        thing,
        thing.get("id"),
        thing.get("created_utc"),
        unescape(text),
        thing.get("author"),
        False,
        _reddit_url(thing),
        total(thing, "score", "num_comments"),
    )


def _reddit_url(thing: Record) -> str | None:
    """A submission's `url` is what it links to, and old dumps have no `permalink`."""
    if path := thing.get("permalink"):
        return f"https://www.reddit.com{path}" if str(path).startswith("/") else path
    if "body" not in thing:
        return thing.get("id") and f"https://www.reddit.com/comments/{thing['id']}"
    thread = str(thing.get("link_id") or "").removeprefix("t3_")
    return f"https://www.reddit.com/comments/{thread}/_/{thing.get('id')}" if thread else None


REDDIT = Platform(
    "Reddit",
    _is_reddit,
    _reddit,
    {"time": "created_utc", "text": "body, or title + selftext", "id": "id", "author": "author"},
    "subreddit link_flair_text link_id domain over_18",
)
