"""What a destination is given: the home's tables as of one commit."""

import hashlib
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any, Protocol

from ghvae.errors import GhvaeError
from ghvae.store.schema import Table


class CopyError(GhvaeError):
    """A destination did not take the publication. Its copy is as it was."""


class Publication(Protocol):
    home_id: str
    tables: Sequence[Table]

    def files(self, table: Table) -> list[str]:
        """The ids of the table's files. A file's rows never change."""

    def rows_of(self, table: Table, file: str | None) -> str:
        """A table expression for `query`, with the rows of one file, or none."""

    def rows_between(self, table: Table, first: date, last: date) -> str:
        """A table expression that has at least the rows of these days."""

    def query(self, sql: str, params: Sequence[Any] = ()) -> Any:
        """Run DuckDB's SQL, and return its relation."""

    def draft(self, suffix: str) -> Path:
        """A fresh path for a file on its way out."""


def layout(table: Table) -> str:
    """A digest of the columns and comments, which changes when a release changes them."""
    return hashlib.sha256(repr((table.meaning, table.columns)).encode()).hexdigest()[:8]
