"""Changes to a home's tables. They write new files, which count once the manifest lists them."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from ghvae.store.catalog import TABLES
from ghvae.store.checksums import checksum, require_intact
from ghvae.store.files import sync
from ghvae.store.manifest import Manifest, Part, model_path
from ghvae.store.session import (
    MEMORY_LIMIT,
    ROW_GROUP_BYTES,
    Params,
    Session,
    literal,
    no_rows,
    scan,
    typed,
)

if TYPE_CHECKING:
    import duckdb
    import polars as pl

MAX_SMALL_PARTS = 8
SMALL_ROWS, SMALL_BYTES = 1_000_000, 32 << 20


class Transaction(Session):
    def __init__(
        self, home: Path, manifest: Manifest, scratch: Path, save: Callable[[Manifest], None]
    ) -> None:
        super().__init__(home, manifest)
        self.home, self.scratch, self._save = home, scratch, save
        self._models = self.parts("models")
        self._saved = msgspec.json.encode(manifest)

    def _connect(self) -> duckdb.DuckDBPyConnection:
        connection = super()._connect()
        connection.execute(
            f"set memory_limit = '{MEMORY_LIMIT}'; set temp_directory = {literal(self.draft(''))}"
        )
        return connection

    def save(self, record: msgspec.Struct, **changes: Any) -> None:
        """Store a record that `load` gave, with some of its fields changed."""
        self.manifest.state |= msgspec.to_builtins(msgspec.structs.replace(record, **changes))

    def draft(self, suffix: str = ".parquet") -> Path:
        """A fresh path, cleared away with the lock unless it is adopted."""
        return self.scratch / f"{uuid.uuid4().hex}{suffix}"

    def write(self, sql: str, params: Params = None, **frames: Any) -> Path:
        """Save a query's result as a draft."""
        draft = self.draft()
        options = f"format parquet, compression zstd, row_group_size_bytes {ROW_GROUP_BYTES}"
        self.execute(f"copy ({sql}) to {literal(draft)} ({options})", params, **frames)
        return draft

    def adopt(self, table: str, draft: Path) -> int:
        """Make a finished Parquet file part of the table, and return its number of rows."""
        days = "min(day), max(day)" if "day" in TABLES[table].names else "null, null"
        query = f"select count(*), {days} from {scan([draft])}"
        ((rows, first, last),) = self.connection.execute(query).fetchall()
        if rows:
            name = f"{table}/{uuid.uuid4().hex}.parquet"
            part = Part(name, rows, draft.stat().st_size, first, last, checksum(draft))
            (self.folder / table).mkdir(parents=True, exist_ok=True)
            sync(draft)
            draft.replace(self.folder / part.name)
            self.manifest.tables.setdefault(table, []).append(part)
            self._viewed.discard(table)
        return rows

    def append(self, table: str, sql: str, params: Params = None, **frames: Any) -> int:
        """Add a query's rows. Columns that it lacks are NULL."""
        whole = f"from ({sql}) union all by name from {no_rows(table)}"
        return self.adopt(
            table, self.write(f"select {typed(table)} from ({whole})", params, **frames)
        )

    def upsert(self, table: str, rows: pl.DataFrame | Sequence[Mapping[str, Any]]) -> None:
        """Add rows, in place of those with the same key. Columns that they lack are NULL."""
        import polars as pl

        if not len(rows):
            return
        frame = (
            rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, infer_schema_length=None)
        )
        frame = frame.with_columns(**{n: None for n in TABLES[table].names if n not in frame})
        same = " and ".join(
            f'new."{k}" is not distinct from {table}."{k}"' for k in TABLES[table].key
        )
        self.delete(table, f"exists (from new where {same})", new=frame)
        self.append(table, "from new", new=frame)

    def delete(
        self, table: str, where: str, params: Params = None, since: date = date.min, **frames: Any
    ) -> None:
        """Delete rows. `since` promises that none of them is of an earlier day."""
        for part in self.holding(table, where, params, since, **frames):
            kept = f"from {self.scan(table, [part])} as {table} where ({where}) is not true"
            self.swap(table, [part], self.write(kept, params, **frames))

    def update(
        self,
        table: str,
        values: Mapping[str, str],
        where: str,
        params: Params = None,
        **frames: Any,
    ) -> None:
        """Set columns to SQL expressions, in the rows where the condition holds."""
        changed = ", ".join(
            f'case when {where} then {value} else "{name}" end as "{name}"'
            for name, value in values.items()
        )
        for part in self.holding(table, where, params, **frames):
            rows = f"select * replace ({changed}) from {self.scan(table, [part])} as {table}"
            self.swap(
                table, [part], self.write(f"select {typed(table)} from ({rows})", params, **frames)
            )

    def holding(
        self, table: str, where: str, params: Params = None, since: date = date.min, **frames: Any
    ) -> list[Part]:
        """The parts with a row for which the condition holds."""
        parts = self.parts(table, since)
        if not parts:
            return []
        files = self.scan(table, parts, ", filename = true")
        found = self.rows(
            f"select distinct filename from {files} as {table} where {where}", params, **frames
        )
        names = {f"{table}/{Path(row['filename']).name}" for row in found}
        return [part for part in parts if part.name in names]

    def swap(self, table: str, old: Sequence[Part], draft: Path | None) -> None:
        """Put a draft, or nothing, in the place of some parts."""
        if draft:  # or a copy of damaged data would get a checksum of its own
            require_intact(self.folder, old)
        gone = {part.name for part in old}
        self.manifest.tables[table] = [p for p in self.parts(table) if p.name not in gone]
        self.manifest.retired |= dict.fromkeys(sorted(gone))
        self._viewed.discard(table)
        if draft:
            self.adopt(table, draft)

    def compact(self) -> None:
        """Merge small parts with those of like size, so that a row is rewritten few times."""
        for table in TABLES:
            while len(small := self._small_parts(table)) > MAX_SMALL_PARTS:
                group = _of_like_size(small)
                order = " order by day" if "day" in TABLES[table].names else ""
                files = self.scan(table, group)
                self.swap(table, group, self.write(f"from {files}{order}"))

    def expire_retired(self) -> None:
        """Have the next publication delete every replaced file, and write the warehouse afresh."""
        self.manifest.erasing = True

    def note_models(self) -> None:
        """Keep the checksums of the listed versions' weights, which never change once listed."""
        self._models, known = self.parts("models"), self.manifest.models
        paths = {
            row["model_version"]: model_path(self.home, row["model_version"])
            for row in self.rows("select model_version from models order by all")
        }
        self.manifest.models = {
            version: known[version] if version in known else checksum(path)
            for version, path in paths.items()
            if version in known or path.exists()
        }

    def commit(self) -> None:
        if self.parts("models") != self._models:
            self.note_models()
        if (content := msgspec.json.encode(self.manifest)) == self._saved:
            return
        if self.folder.exists():
            for folder in (self.folder, *self.folder.iterdir()):
                sync(folder)
        self._save(self.manifest)
        self._saved = content

    def _small_parts(self, table: str) -> list[Part]:
        small = (p for p in self.parts(table) if p.rows < SMALL_ROWS and p.size < SMALL_BYTES)
        return sorted(small, key=lambda part: part.rows)


def _of_like_size(ascending: list[Part]) -> list[Part]:
    """The smallest parts, up to one that dwarfs them or until they are no longer small."""
    group: list[Part] = []
    rows = size = 0
    for part in ascending:
        dwarfs = len(group) >= MAX_SMALL_PARTS // 2 and part.rows > rows
        if dwarfs or rows >= SMALL_ROWS or size >= SMALL_BYTES:
            break
        group.append(part)
        rows, size = rows + part.rows, size + part.size
    return group
