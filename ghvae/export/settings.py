"""The setting `[[publish]]`."""

import re
from typing import Annotated, NamedTuple
from urllib.parse import unquote

from msgspec import Meta, Struct, field

from ghvae.store.catalog import TABLES
from ghvae.store.schema import Table

# A password is often pasted unescaped, so it runs to the last @ before the host.
_URL = re.compile(
    r"(?P<scheme>[\w+]+)://(?:(?P<user>[^:/@]*)(?::(?P<password>.*))?@)?(?P<rest>[^@]*)", re.DOTALL
)
_KINDS = {"postgresql": "postgresql", "postgres": "postgresql", "s3": "s3"}
# `drift_evidence` is left out, since it quotes posts and names authors.
RESULTS = (
    *("drift_scores", "drift_hours", "drift_latents", "drift_events", "marks"),
    *("themes", "theme_days", "releases", "topics", "segments", "windows", "models"),
)


class Address(NamedTuple):
    kind: str  # postgresql or s3
    user: str | None
    password: str | None
    place: str  # host and database, or bucket and prefix
    query: str


class Destination(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    url: Annotated[str, Meta(description="postgresql://user@host/database or s3://bucket/prefix.")]
    tables: Annotated[
        list[str], Meta(description="The tables to copy; by default, results that quote no post.")
    ] = field(default_factory=list)
    schema: Annotated[
        str | None, Meta(description="PostgreSQL: the schema; by default, the user's own.")
    ] = None
    endpoint_url: Annotated[
        str | None, Meta(description="S3: the server, where it is not Amazon's.")
    ] = None

    def __post_init__(self) -> None:
        # The URL stays out of these messages, since it may hold a password.
        address = self.address
        if address.kind == "s3":
            if address.user is not None or address.query or not address.place.partition("/")[0]:
                raise ValueError(
                    "`url` is s3://bucket/prefix alone. The server goes in `endpoint_url`, and the "
                    "keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
                )
            if self.schema is not None:
                raise ValueError("`schema` is for PostgreSQL")
        elif self.endpoint_url is not None:
            raise ValueError("`endpoint_url` is for S3")
        known = [name for name, table in TABLES.items() if table.published]
        for name in self.tables:
            if name not in known:
                raise ValueError(f"there is no table {name!r}; `tables` takes {', '.join(known)}")

    def __repr__(self) -> str:
        return f"Destination({self.name})"

    @property
    def copied(self) -> list[Table]:
        return [table for name, table in TABLES.items() if name in (self.tables or RESULTS)]

    @property
    def address(self) -> Address:
        parts = _URL.fullmatch(self.url.strip())
        # SQLAlchemy's URLs name a driver after a plus.
        kind = parts and _KINDS.get(parts["scheme"].lower().partition("+")[0])
        if not parts or not kind:
            raise ValueError("`url` is postgresql://user@host/database or s3://bucket/prefix")
        if re.search(r"\?\w+=.*@", self.url):
            raise ValueError(
                "write an @ in the `url`'s options as %40, and a ? in its password as %3F"
            )
        user, password = (part and unquote(part) for part in parts.group("user", "password"))
        place, _, query = parts["rest"].partition("?")
        return Address(kind, user, password, place, query)

    @property
    def name(self) -> str:
        """What logs and `status` call it. It holds no secret."""
        address = self.address
        return f"{address.kind}://{address.place}" + (f" ({self.schema})" if self.schema else "")
