"""Platforms' own JSON, recognised by its shape."""

from collections.abc import Iterable
from typing import Any

from ghvae.readers.exports.bluesky import BLUESKY, JETSTREAM
from ghvae.readers.exports.mastodon import MASTODON
from ghvae.readers.exports.records import Platform
from ghvae.readers.exports.reddit import REDDIT
from ghvae.readers.exports.x import X_V1, X_V2

PLATFORMS = (X_V1, X_V2, REDDIT, MASTODON, JETSTREAM, BLUESKY)


def recognise(contents: Iterable[Any]) -> Platform | None:
    return next((one for content in contents for one in PLATFORMS if one.matches(content)), None)
