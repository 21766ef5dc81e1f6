"""From the address of a page to a `[[sources]]` entry that has been tried."""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polars as pl
from httpx import URL, InvalidURL
from selectolax.lexbor import LexborHTMLParser

from ghvae.config import Settings, settings_from
from ghvae.connectors.api import Api, origin
from ghvae.connectors.platforms import platform
from ghvae.connectors.settings import KINDS, Source
from ghvae.errors import SourceError
from ghvae.ingest.files import reading_context
from ghvae.readers.read import read_file

PAGES_TRIED = 10  # for a first post
ATTEMPTS = 2  # a person is waiting
UNKNOWN = (
    "ghvae takes the address of an App Store, Google Play or Steam page, a GitHub repository, a "
    "Discourse forum, an RSS or Atom feed, a search at hn.algolia.com or bsky.app, or a hashtag "
    "on a Mastodon server."
)

Entry = dict[str, Any]


class Tried(NamedTuple):
    entry: Entry
    source: Source
    posts: pl.DataFrame  # a few, as they would be stored


def try_address(typed: str, given: Entry, settings: Settings, home: Path) -> Tried:
    """The first kind of source that answers at an address. `given` has the user's own keys."""
    failures = []
    for entry in _candidates(_parsed(typed)):
        entry |= given
        (source,) = settings_from({"sources": [entry]}).sources
        try:
            return Tried(entry, source, _first_posts(source, settings, home))
        except SourceError as error:
            if KINDS[source.kind].server:  # the address leaves no doubt of the platform
                raise
            failures.append(f"\n  as {source.kind}: {error}")
    raise SourceError(f"No source was found there. {UNKNOWN}{''.join(failures)}")


def _parsed(typed: str) -> URL:
    typed = typed.strip()
    with suppress(InvalidURL):
        address = URL(typed if "://" in typed else f"https://{typed}")
        if address.scheme in ("http", "https") and address.host and not address.userinfo:
            return address
    raise SourceError(f"That is not a web address, or it has a password in it. {UNKNOWN}")


def _candidates(address: URL) -> Iterator[Entry]:
    for kind in KINDS:
        if kind != "folder" and (keys := platform(kind).recognise(address)):
            yield {"kind": kind} | keys
    for link in _linked_feeds(address):
        yield {"kind": "feed"} | (platform("feed").recognise(link) or {})


def _linked_feeds(address: URL) -> list[URL]:
    """The feeds that a page announces, on its own host."""
    with suppress(SourceError, InvalidURL), closing(Api(origin(address), ATTEMPTS)) as api:
        page = LexborHTMLParser(api.request("GET", str(address), wants_json=False).body)
        links = page.css('link[type="application/rss+xml"], link[type="application/atom+xml"]')
        feeds = [address.join(link.attributes.get("href") or "") for link in links[:3]]
        return [feed for feed in feeds if origin(feed) == origin(address)]
    return []


def _first_posts(source: Source, settings: Settings, home: Path) -> pl.DataFrame:
    with closing(Api(source.server, ATTEMPTS)) as api:
        pages = islice(platform(source.kind).pages(api, source, {}, home), PAGES_TRIED)
        records = next((page.posts for page in pages if page.posts), [])
    if not records:
        return pl.DataFrame()
    with TemporaryDirectory() as folder:
        path = Path(folder, "posts.jsonl")
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        _, batches = read_file(path, source.read_options, reading_context(settings))
        return next((batch.posts for batch in batches), pl.DataFrame())
