"""The setting `[[publish]]`."""

from typing import Annotated

from msgspec import Meta, Struct


class Destination(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    url: Annotated[str, Meta(description="postgresql://user@host/database or s3://bucket/prefix.")]
