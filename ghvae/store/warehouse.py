"""What analysts read: `warehouse.duckdb` and the files in `export/`."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from ghvae.errors import HomeError, InputError
from ghvae.store import checksums, manifest
from ghvae.store.catalog import TABLES
from ghvae.store.connections import OFFLINE
from ghvae.store.files import move_into_place
from ghvae.store.home import Home
from ghvae.store.session import literal
from ghvae.store.transaction import Transaction
from ghvae.store.warehouse_file import replace_warehouse, stamp

EXPORTED = ("drift_scores", "drift_latents", "drift_events", "drift_evidence")
READING_STATEMENTS = {"SELECT", "EXPLAIN", "PRAGMA", "SET", "VARIABLE_SET", "CREATE", "MULTI"}


def publish(home: Home) -> None:
    """Bring them up to date. What has not changed is not written again."""
    with home.writing() as db:
        db.compact()
        db.commit()  # the warehouse may name only committed files
        replace_warehouse(db, home)
        _export(db, home)
        listed = db.manifest
        listed.publications += 1
        listed.published_from = str(home.path)
        listed.retired = {n: due for n, due in listed.retired.items() if due > listed.publications}
        db.commit()
        home.sweep()


@contextmanager
def query(home: Home, sql: str) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """Run a user's query. A warehouse that was deleted, or moved with its home, is rebuilt."""
    home.require()
    listed = manifest.load(home.path)
    if listed.published_from != str(home.path) or not home.warehouse.exists():
        publish(home)
    try:
        # Connecting by path could return a file that this process opened before a publication.
        with duckdb.connect(config=OFFLINE) as db:
            db.execute(
                f"attach {literal(home.warehouse)} as warehouse (read_only); use warehouse;"
                f"set TimeZone = {literal(listed.state.get('timezone', 'UTC'))};"
                "set enable_progress_bar = false"
            )
            statements = db.extract_statements(sql)
            if not statements or any(s.type.name not in READING_STATEMENTS for s in statements):
                raise InputError("The warehouse is read-only: give a query, such as a SELECT.")
            result = db.execute(sql)
            batches = iter(lambda: result.fetchmany(10_000), [])
            yield [c[0] for c in result.description], (row for rows in batches for row in rows)
    except duckdb.Error as error:
        if not isinstance(error, duckdb.ProgrammingError) or ".parquet" in str(error):
            _name_damage(home, error)
        raise InputError(str(error)) from None


def _name_damage(home: Home, error: Exception) -> None:
    if damage := home.verify():
        raise HomeError(f"{damage[0]} {checksums.RESTORE}") from None
    if home.warehouse.name in str(error) and isinstance(error, duckdb.IOException):
        raise HomeError(f"{home.warehouse} is damaged. Delete it, and it is made again.") from None


def _export(db: Transaction, home: Home) -> None:
    folder = home.path / "export"
    folder.mkdir(exist_ok=True)
    written = db.state.setdefault("exports", {})
    for name in EXPORTED:
        target, table = folder / f"{name}.parquet", TABLES[name]
        content = hashlib.sha256(repr((table, db.parts(name))).encode()).hexdigest()[:16]
        if written.get(name) != [content, stamp(target)]:
            order = ", ".join(f'"{column}"' for column in table.key)
            move_into_place(db.write(f"from {name} order by {order}"), target)
            written[name] = [content, stamp(target)]
