"""One `[[sources]]` entry of `ghvae.toml`."""

import hashlib
import re
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from msgspec import Meta

from ghvae.readers.options import ReadOptions


class Kind(NamedTuple):
    needs: tuple[str, ...]  # the last says what is watched
    may_have: tuple[str, ...] = ()
    server: str = ""  # unless `url` names another
    columns: Mapping[str, Any] = {}  # how its posts are read, where no export has their shape


_POSTS = {
    **{"id_column": "id", "time_column": "created_at", "text_column": "text"},
    **{"author_column": "author", "url_column": "url"},
}
_STARS = _POSTS | {"score_column": "stars", "score_range": (1, 5)}
_VOTES = _POSTS | {"score_column": "recommended", "score_range": (0, 1)}
_GOOGLE = "https://androidpublisher.googleapis.com"

# `ghvae add` tries them in this order, so those that any address may be come last.
KINDS = {
    "folder": Kind(("path",)),
    "appstore": Kind(("app",), ("url", "country"), "https://itunes.apple.com", _STARS),
    "googleplay": Kind(("app",), ("url", "token_env"), _GOOGLE, _STARS),
    "steam": Kind(("app",), ("url",), "https://api.steampowered.com", _VOTES),
    "github": Kind(("repository",), ("url", "token_env"), "https://api.github.com", _POSTS),
    "hackernews": Kind(("query",), ("url",), "https://hn.algolia.com", _POSTS),
    "bluesky": Kind(("query",), ("url",), "https://bsky.social"),
    "mastodon": Kind(("url", "hashtag"), ("token_env",)),
    "feed": Kind(("url",), columns=_POSTS),
    "discourse": Kind(("url",), ("category",), columns=_POSTS),
}
_ADDRESS = r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?"
_AFTER_HOST = {"feed": r"([/?]\S*)?", "discourse": r"(/[\w.~-]+)*", "github": "(/api/v3)?"}


class Source(ReadOptions, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Annotated[
        str, Meta(description="The source's name in tables; its cursor is kept by it.")
    ] = ""
    kind: Annotated[str, Meta(description=f"What is polled: {', '.join(KINDS)}.")] = "folder"
    path: Annotated[
        str | None, Meta(description="folder: a folder, file or glob; relative to the home.")
    ] = None
    url: Annotated[
        str | None, Meta(description="The feed, forum or server; unset for a platform's own.")
    ] = None
    app: Annotated[
        str | int | None, Meta(description="appstore, googleplay, steam: the app's id or package.")
    ] = None
    country: Annotated[
        str | None, Meta(description="appstore: the store's country, in two letters; us if unset.")
    ] = None
    repository: Annotated[str | None, Meta(description="github: OWNER/NAME.")] = None
    category: Annotated[
        int | None, Meta(description="discourse: the id of the one category to follow.")
    ] = None
    hashtag: Annotated[str | None, Meta(description="mastodon: the hashtag to follow.")] = None
    token_env: Annotated[
        str | None,
        Meta(description="The variable that holds an access token, or the path of Google's key."),
    ] = None
    query: Annotated[str | None, Meta(description="bluesky, hackernews: the search.")] = None
    backfill_days: Annotated[
        int, Meta(ge=1, le=3650, description="Days that a platform's first poll fetches.")
    ] = 60
    silent_after_hours: Annotated[
        float, Meta(gt=0, description="Hours without a new post after which the source is stale.")
    ] = 48

    def __post_init__(self) -> None:
        self._check_keys()
        app = r"[A-Za-z]\w*(\.\w+)+" if self.kind == "googleplay" else "[0-9]{1,18}"
        if self.app is not None and not re.fullmatch(app, str(self.app)):
            raise ValueError("`app` is the id in the address of the app's page")
        if self.country is not None and not re.fullmatch("[a-z]{2}", self.country):
            raise ValueError("`country` is two small letters, such as us or de")
        if self.repository is not None and not re.fullmatch(r"\w[\w-]*/[\w.-]+", self.repository):
            raise ValueError("`repository` is OWNER/NAME")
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
        if self.url and not re.fullmatch(_ADDRESS + _AFTER_HOST.get(self.kind, ""), self.address):
            raise ValueError(
                "`url` is an address such as https://example.org, with no user or password, "
                "and no path unless it is a feed's or a forum's"
            )

    def _check_keys(self) -> None:
        if self.kind not in KINDS:
            raise ValueError(f"`kind` is one of {', '.join(KINDS)}")
        taken = {name: kind.needs + kind.may_have for name, kind in KINDS.items()}
        for key in self.__struct_fields__:
            kinds = [name for name, keys in taken.items() if key in keys]
            if kinds and getattr(self, key) is not None and self.kind not in kinds:
                wanted = " or ".join(f'kind = "{kind}"' for kind in kinds)
                raise ValueError(f"`{key}` needs {wanted}, and this source is a {self.kind}")
        for key in KINDS[self.kind].needs:
            if not str(getattr(self, key) or "").strip():
                raise ValueError(f"a {self.kind} source needs `{key}`")

    @property
    def address(self) -> str:
        """`url` or the platform's own, with its scheme. Only a feed's keeps a closing slash."""
        url = (self.url or KINDS[self.kind].server).strip()
        url = url if "://" in url else f"https://{url}"
        return url if self.kind == "feed" else url.rstrip("/")

    @property
    def server(self) -> str:
        """What messages and tables may show: a feed's path and query can hold a secret."""
        parts = urlsplit(self.address)
        return f"{parts.scheme}://{parts.netloc}" if self.kind == "feed" else self.address

    @property
    def subject(self) -> str:
        """What the platform is asked for."""
        watched = str(getattr(self, KINDS[self.kind].needs[-1])).strip()
        return {
            "folder": "",
            "appstore": f"{watched}/{self.country or 'us'}",
            "mastodon": watched.removeprefix("#"),
            "feed": hashlib.sha256(self.address.encode()).hexdigest()[:8],
            "discourse": str(self.category or "all"),
        }.get(self.kind, watched)

    @property
    def label(self) -> str:
        """The name, or one made from what the source watches."""
        host = f"{self.server.partition('://')[2]}/" if "url" in KINDS[self.kind].needs else ""
        return self.name or f"{self.kind}:{self.path or host + self.subject}"

    @property
    def read_options(self) -> ReadOptions:
        """How to read a delivery. A platform's topic is what it watches, unless `topic` is set."""
        options = {key: getattr(self, key) for key in ReadOptions.__struct_fields__}
        for key, value in KINDS[self.kind].columns.items():
            if options[key] is None and not (self.from_text and key.startswith("score_")):
                options[key] = value
        is_site = KINDS[self.kind].needs == ("url",)
        watched = urlsplit(self.address).hostname if is_site else str(self.app or self.subject)
        options["topic"] = (watched if self.topic is None else self.topic) or None
        return ReadOptions(**options)
