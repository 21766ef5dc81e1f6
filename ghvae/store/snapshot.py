"""A home's tables held in memory, which can be queried after its folder is gone."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from typing import Any

import pyarrow as pa

from ghvae.store.manifest import Manifest
from ghvae.store.session import Session


@dataclass(frozen=True, repr=False)
class Snapshot:
    tables: dict[str, pa.Table]
    state: dict[str, Any]

    @classmethod
    def of(cls, db: Session, tables: Iterable[str]) -> "Snapshot":
        held = {
            name: db.connection.sql(f"from {db.source(name)}").to_arrow_table() for name in tables
        }
        return cls(held, db.manifest.state)

    def reading(self) -> closing[Session]:
        return closing(_InMemory(self))


class _InMemory(Session):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(manifest=Manifest(state=snapshot.state))
        self._tables = snapshot.tables
        for name, table in self._tables.items():
            self.connection.register(f"held_{name}", table)

    def source(self, table: str, first: date = date.min, last: date = date.max) -> str:
        return f"held_{table}" if table in self._tables else super().source(table)
