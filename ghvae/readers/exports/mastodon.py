"""Mastodon's statuses."""

import html
import re

from ghvae.readers.exports.records import Platform, Posts, Record, as_post, inner, total


def _is_mastodon(record: Record) -> bool:
    return {"uri", "content", "account"} <= record.keys()


def _mastodon(status: Record) -> Posts:
    original = status.get("reblog") or status
    # The server sanitises content, so outside tags every < and > is escaped.
    lines = re.sub(r"<br\b[^<>]*>|</(?:p|li|blockquote)>", "\n", original["content"] or "")
    content = html.unescape(re.sub(r"<[^<>]*>", "", lines)).strip()
    yield as_post(
        status,
        status.get("uri") or status.get("id"),
        status.get("created_at"),
        "\n".join(filter(None, [original.get("spoiler_text"), content])),
        inner(status, "account", "acct"),
        original is not status,
        original.get("url") or original.get("uri"),
        total(status, "favourites_count", "reblogs_count", "replies_count"),
    )


MASTODON = Platform(
    "Mastodon",
    _is_mastodon,
    _mastodon,
    {"time": "created_at", "text": "spoiler_text + content", "id": "uri", "author": "account.acct"},
    "language application.name account.bot visibility",
)
