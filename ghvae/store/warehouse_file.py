"""Write `warehouse.duckdb` aside and swap it in, so that no reader blocks or sees half a run.

The new file is a copy of the last one, in which only the days that have changed are replaced.
"""

import hashlib
import shutil
from datetime import date

from msgspec import Struct, field

from ghvae.store.catalog import TABLES
from ghvae.store.files import move_into_place
from ghvae.store.home import Home
from ghvae.store.schema import Table
from ghvae.store.session import literal
from ghvae.store.transaction import Transaction

# The default version is refused by 1.x clients; older ones replay a stale WAL onto a new file.
STORAGE_VERSION = "v1.4.0"
VIEWS = ("posts",)  # too large to copy
MOST_PATCHES = 200  # each may leave deleted rows and a small row group behind

Parts = dict[str, str | None]  # each part's name and first day


class Written(Struct, frozen=True):
    """What the warehouse was last written from."""

    warehouse_layout: str = ""  # a digest of the home's path and the tables' columns
    warehouse_parts: dict[str, Parts] = field(default_factory=dict)
    warehouse_patches: int = 0


def replace_warehouse(db: Transaction, home: Home, reuse: bool) -> None:
    """Without `reuse` it starts from nothing: a copy would keep erased text in its free blocks."""
    tables = {name: table for name, table in TABLES.items() if table.published}
    layout = hashlib.sha256(repr((home.path, tables)).encode()).hexdigest()[:16]
    parts = {name: _parts(db, name) for name in tables}
    last = db.load(Written)
    can_patch = reuse and last.warehouse_layout == layout and last.warehouse_patches < MOST_PATCHES
    if can_patch and parts == last.warehouse_parts:
        return

    draft = db.draft(".duckdb")
    if can_patch:
        shutil.copyfile(home.warehouse, draft)
    options = f"storage_version '{STORAGE_VERSION}', recovery_mode 'no_wal_writes'"
    statements = [
        # Trying these methods takes 40% of the time.
        "set disabled_compression_methods = 'alp,alprd,fsst,rle,zstd'",
        "set max_vacuum_tasks = 0",  # it would write the old rows again with the new
        f"attach {literal(draft)} as next ({options})",
        "begin",
    ]
    for name, table in tables.items():
        if not can_patch:
            statements += _create(db, table)
        elif parts[name] != last.warehouse_parts[name]:
            statements += _patch(db, table, last.warehouse_parts[name], parts[name])
    db.connection.execute(";".join([*statements, "commit", "checkpoint next", "detach next"]))
    draft.chmod(0o400)
    home.warehouse.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    move_into_place(draft, home.warehouse)
    db.save(Written(layout, parts, last.warehouse_patches + 1 if can_patch else 0))


def _parts(db: Transaction, table: str) -> Parts:
    return {
        part.name: part.first_day.isoformat() if part.first_day else None
        for part in db.parts(table)
    }


def _create(db: Transaction, table: Table) -> list[str]:
    kind, name = "view" if table.name in VIEWS else "table", f"next.{table.name}"
    return [
        f"create or replace {kind} {name} as {_rows(db, table)}",
        f"comment on {kind} {name} is {literal(table.meaning)}",
        *(f'comment on column {name}."{c.name}" is {literal(c.meaning)}' for c in table.columns),
    ]


def _patch(db: Transaction, table: Table, old: Parts, new: Parts) -> list[str]:
    days = [(old | new)[name] for name in old.keys() ^ new.keys()]
    known = sorted(filter(None, (old | new).values()))
    if table.name in VIEWS or "day" not in table.key or None in days or known[0] in days:
        return _create(db, table)
    since = date.fromisoformat(min(filter(None, days)))
    return [
        f"delete from next.{table.name} where day >= '{since}'",
        f"insert into next.{table.name} {_rows(db, table, since)}",
    ]


def _rows(db: Transaction, table: Table, since: date = date.min) -> str:
    columns = ", ".join(f'"{column}"' for column in table.names)
    rows = f"select {columns} from {db.source(table.name, since)}"
    if since != date.min:
        rows += f" where day >= '{since}'"
    order = ", ".join(f'"{column}"' for column in table.key)
    return rows if table.name in VIEWS else f"{rows} order by {order}"
