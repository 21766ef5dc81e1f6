"""One module a platform, named as its `kind`. Each is a `Platform`."""

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol, cast

from httpx import URL

from ghvae.connectors.api import Api
from ghvae.connectors.delivery import Cursor, Page
from ghvae.connectors.settings import Source


class Platform(Protocol):
    def recognise(self, address: URL) -> dict[str, Any] | None:
        """The keys of the `[[sources]]` entry that a page's address stands for, if it may."""

    def pages(self, api: Api, source: Source, cursor: Cursor, home: Path) -> Iterator[Page]:
        """The posts since the cursor. Most platforms leave the paging to `newest_first`."""


def platform(kind: str) -> Platform:
    return cast(Platform, importlib.import_module(f"{__name__}.{kind}"))
