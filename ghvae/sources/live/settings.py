"""One `[[sources]]` entry of `ghvae.toml`."""

from typing import Annotated, Literal

from msgspec import Meta

from ghvae.sources.options import ReadOptions


class Source(ReadOptions, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: Annotated[str, Meta(description="The source's name in tables; its cursor is kept by it.")] = ""
    kind: Annotated[
        Literal["folder", "mastodon", "bluesky"], Meta(description="What is polled.")
    ] = "folder"
    path: Annotated[
        str | None, Meta(description="A folder, file or glob; relative to the home.")
    ] = None
    silent_after_hours: Annotated[
        float, Meta(gt=0, description="Hours without a new post after which the source is stale.")
    ] = 48

    @property
    def label(self) -> str:
        """The name, or one made from what the source watches."""
        return self.name or f"{self.kind}:{self.path}"
