"""What a destination is given: the home's tables as of one commit."""

import hashlib
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from ghvae.errors import GhvaeError
from ghvae.export.state import Copies
from ghvae.store.schema import Table
from ghvae.store.transaction import Transaction


class CopyError(GhvaeError):
    """A destination did not take the publication. Its copy is as it was."""


class Publication:
    def __init__(self, db: Transaction, tables: Sequence[Table]) -> None:
        self.db, self.tables = db, tables
        self.home_id = db.load(Copies).home_id

    def files(self, table: Table) -> list[str]:
        """The ids of the table's files. A file's rows never change."""
        return [Path(part.name).stem for part in self.db.parts(table.name)]

    def rows_of(self, table: Table, file: str | None) -> str:
        """A table expression for `query`, with the rows of one file, or none."""
        parts = [part for part in self.db.parts(table.name) if Path(part.name).stem == file]
        return self.db.scan(table.name, parts)

    def rows_between(self, table: Table, first: date, last: date) -> str:
        """A table expression that has at least the rows of these days."""
        rows = self.db.source(table.name, first, last)
        days = f" where day between '{first}' and '{last}'" if "day" in table.names else ""
        return f"(from {rows}{days})"

    def query(self, sql: str, params: Sequence[Any] = ()) -> Any:
        """Run DuckDB's SQL, and return its relation."""
        return self.db.connection.sql(sql, params=params or None)


def layout(table: Table) -> str:
    """A digest of the columns and comments, which changes when a release changes them."""
    return hashlib.sha256(repr((table.meaning, table.columns)).encode()).hexdigest()[:8]
