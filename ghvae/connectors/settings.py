"""One `[[sources]]` entry of `ghvae.toml`."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from ghvae.readers.options import ReadOptions

BLUESKY = "https://bsky.social"

_NEEDS = {"folder": ("path",), "mastodon": ("url", "hashtag"), "bluesky": ("query",)}
_TAKEN_BY = {
    "path": ("folder",),
    "url": ("mastodon", "bluesky"),
    "hashtag": ("mastodon",),
    "token_env": ("mastodon",),
    "query": ("bluesky",),
}


class Source(ReadOptions, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Annotated[
        str, Meta(description="The source's name in tables; its cursor is kept by it.")
    ] = ""
    kind: Annotated[
        Literal["folder", "mastodon", "bluesky"], Meta(description="What is polled.")
    ] = "folder"
    path: Annotated[
        str | None, Meta(description="folder: a folder, file or glob; relative to the home.")
    ] = None
    url: Annotated[
        str | None, Meta(description=f"mastodon, bluesky: the server; for Bluesky, {BLUESKY}.")
    ] = None
    hashtag: Annotated[str | None, Meta(description="mastodon: the hashtag to follow.")] = None
    token_env: Annotated[
        str | None,
        Meta(description="mastodon: the environment variable that holds an access token."),
    ] = None
    query: Annotated[str | None, Meta(description="bluesky: what to search for.")] = None
    backfill_days: Annotated[
        int, Meta(ge=1, le=3650, description="mastodon, bluesky: days that the first poll fetches.")
    ] = 60
    silent_after_hours: Annotated[
        float, Meta(gt=0, description="Hours without a new post after which the source is stale.")
    ] = 48

    def __post_init__(self) -> None:
        for key, kinds in _TAKEN_BY.items():
            if getattr(self, key) is not None and self.kind not in kinds:
                wanted = " or ".join(f'kind = "{kind}"' for kind in kinds)
                raise ValueError(f"`{key}` needs {wanted}, and this source is a {self.kind}")
        for key in _NEEDS[self.kind]:
            if not (getattr(self, key) or "").strip():
                raise ValueError(f"a {self.kind} source needs `{key}`")
        if self.hashtag and not re.fullmatch(r"#?[^\s#,./?]+", self.hashtag):
            raise ValueError("`hashtag` is one hashtag; give each its own [[sources]] entry")
        # The values stay out of these messages, since the usual mistake is to paste a secret.
        if self.token_env is not None and not re.fullmatch(
            r"(?!GHVAE_)[A-Z_][A-Z0-9_]*", self.token_env
        ):
            raise ValueError(
                "`token_env` is the name of an environment variable, such as MASTODON_TOKEN, "
                "not the token itself; it is in capitals and does not start with GHVAE_"
            )
        if self.url is not None and not _is_server(self.server):
            raise ValueError(
                "`url` is a server's address alone, such as https://mastodon.social, "
                "with no path, user or password"
            )

    @property
    def server(self) -> str:
        """The platform's address, with its scheme and no closing slash."""
        url = (self.url or BLUESKY).strip().rstrip("/")
        return url if "://" in url else f"https://{url}"

    @property
    def subject(self) -> str:
        """The hashtag or query that a platform is asked for."""
        return (self.hashtag or "").removeprefix("#") or (self.query or "").strip()

    @property
    def label(self) -> str:
        """The name, or one made from what the source watches."""
        watched = {
            "folder": self.path,
            "mastodon": f"{urlsplit(self.server).netloc}/{self.subject}",
            "bluesky": self.subject,
        }
        return self.name or f"{self.kind}:{watched[self.kind]}"

    @property
    def read_options(self) -> ReadOptions:
        """How to read a delivery. A platform's topic is its subject, unless `topic` is set."""
        options = {key: getattr(self, key) for key in ReadOptions.__struct_fields__}
        options["topic"] = (self.subject if self.topic is None else self.topic) or None
        return ReadOptions(**options)


def _is_server(url: str) -> bool:
    return bool(re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?", url))
