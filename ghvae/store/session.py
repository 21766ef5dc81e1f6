"""An in-memory DuckDB connection on which a home's tables go by their names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import msgspec

from ghvae.store import connections
from ghvae.store.catalog import TABLES
from ghvae.store.checksums import require_intact
from ghvae.store.manifest import PARTS, Manifest, Part, State

if TYPE_CHECKING:
    import polars as pl

Params = Sequence[Any] | Mapping[str, Any] | None

MEMORY_LIMIT = "512MB"  # larger sorts and joins spill to the disk
ROW_GROUP_BYTES = 8 << 20  # DuckDB holds a row group a thread, however long its texts are

# Strings, comments, aliases and qualified columns match whole, so that none passes for a table.
_NAME = re.compile(r"'[^']*'|--.*|\bas \w+|[\w.]+")


def literal(text: object) -> str:
    """Text as a SQL string, for the statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def scan(paths: Iterable[Path], options: str = "") -> str:
    """A table expression over exactly these files, whatever characters their paths hold."""
    listed = ", ".join(literal(re.sub(r"([*?[])", r"[\1]", str(path))) for path in paths)
    return f"read_parquet([{listed}], hive_partitioning = false{options})"


def scan_table(table: str, paths: Iterable[Path], options: str = "") -> str:
    """A scan of a table's files. A column that is newer than a file is NULL in its rows."""
    columns = ", ".join(
        f"'{c.name}': {{name: '{c.name}', type: '{c.type}', default_value: null}}"
        for c in TABLES[table].columns
    )
    return scan(paths, f", schema = map {{{columns}}}{options}")


def no_rows(table: str) -> str:
    nulls = ", ".join(f'null::{c.type} as "{c.name}"' for c in TABLES[table].columns)
    return f"(select {nulls} where false)"


def typed(table: str) -> str:
    """A select list that gives the table's columns their order and types."""
    return ", ".join(f'"{c.name}"::{c.type} as "{c.name}"' for c in TABLES[table].columns)


class Days(msgspec.Struct, frozen=True):
    timezone: str | None = None  # unset until the first run


class Session:
    """Reads the tables as one manifest lists them. Without a home, they are empty."""

    def __init__(self, home: Path | None = None, manifest: Manifest | None = None) -> None:
        self.folder = (home or Path()) / PARTS
        self.manifest = manifest or Manifest()
        self._viewed: set[str] = set()
        self._instance: connections.Instance | None = None

    @cached_property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """Opened by the first query, since a step with nothing to do needs only the manifest."""
        return self._connect()

    @property
    def timezone(self) -> str:
        """The zone that the stored days follow."""
        return self.load(Days).timezone or "UTC"

    def load(self, kind: type[State]) -> State:
        """A subject's record of small facts, which are committed with the tables."""
        return self.manifest.record(kind)

    def parts(self, table: str, first: date = date.min, last: date = date.max) -> list[Part]:
        return [part for part in self.manifest.tables.get(table, []) if part.overlaps(first, last)]

    def count(self, table: str) -> int:
        return sum(part.rows for part in self.parts(table))

    def source(self, table: str, first: date = date.min, last: date = date.max) -> str:
        """A table expression that opens only the files which may hold these days."""
        parts = self.parts(table, first, last)
        require_intact(self.folder, parts)
        return self.scan(table, parts)

    def scan(self, table: str, parts: Sequence[Part], options: str = "") -> str:
        if not parts:
            return no_rows(table)
        return scan_table(table, (self.folder / part.name for part in parts), options)

    def execute(self, sql: str, params: Params = None, **frames: Any) -> None:
        with self._prepared(sql, frames):
            self.connection.execute(sql, params)

    def frame(self, sql: str, params: Params = None, **frames: Any) -> pl.DataFrame:
        with self._prepared(sql, frames):
            return self.connection.sql(sql, params=params).pl()

    def rows(self, sql: str, params: Params = None, **frames: Any) -> list[dict[str, Any]]:
        with self._prepared(sql, frames):
            result = self.connection.execute(sql, params)
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def value(self, sql: str, params: Params = None, **frames: Any) -> Any:
        """The first column of a query's one row."""
        (row,) = self.rows(sql, params, **frames)
        return next(iter(row.values()))

    def close(self) -> None:
        if instance := self._instance:
            self._instance = None
            instance.give_back()

    def _connect(self) -> duckdb.DuckDBPyConnection:
        self._instance = connections.borrow()
        return self._instance.connect()

    @contextmanager
    def _prepared(self, sql: str, frames: Mapping[str, Any]) -> Iterator[None]:
        # A view opens a file, so it is made only when a query may need it.
        for table in (TABLES.keys() & set(_NAME.findall(sql))) - self._viewed - frames.keys():
            self.connection.execute(f"create or replace view {table} as from {self.source(table)}")
            self._viewed.add(table)
        for name, frame in frames.items():
            self.connection.register(name, frame)
        try:
            yield
        finally:
            for name in frames:
                self.connection.unregister(name)
