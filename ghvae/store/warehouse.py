"""What analysts read: `warehouse.duckdb` and the files in `export/`."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import duckdb
from msgspec import Struct, field

from ghvae.errors import HomeError, InputError
from ghvae.store import checksums, manifest
from ghvae.store.catalog import TABLES
from ghvae.store.checksums import PublishedFiles
from ghvae.store.connections import OFFLINE
from ghvae.store.files import move_into_place
from ghvae.store.home import Home
from ghvae.store.manifest import Manifest
from ghvae.store.session import Days, literal
from ghvae.store.transaction import Transaction
from ghvae.store.warehouse_file import VIEWS, replace_warehouse

EXPORTED = ("drift_scores", "drift_latents", "drift_events", "drift_evidence")
READING_STATEMENTS = {"SELECT", "EXPLAIN", "PRAGMA", "SET", "VARIABLE_SET", "CREATE", "MULTI"}

# How long a replaced file stays: for an analyst's open warehouse, whose views name their files,
# and otherwise for a command that reads without the lock.
CONNECTION_LASTS = timedelta(hours=24)
READER_LASTS = timedelta(minutes=10)


class Exports(Struct, frozen=True):
    exported: dict[str, str] = field(default_factory=dict)  # by table: a digest of its files


def publish(home: Home) -> None:
    """Bring them up to date. What is unchanged and intact is not written again."""
    with home.writing() as db:
        home.require_intact()
        db.compact()
        db.commit()  # the warehouse may name only committed files
        listed = db.manifest
        known = db.load(PublishedFiles).published_files
        intact = known.keys() - checksums.published_faults(home.path, listed).keys()
        replace_warehouse(db, home, reuse=home.warehouse.name in intact and not listed.erasing)
        names = [home.warehouse.name, *_export(db, home, intact)]
        db.save(PublishedFiles({name: checksums.checksum(home.path / name) for name in names}))
        listed.retired, listed.erasing = _still_needed(listed), False
        listed.publications += 1
        listed.published_from = str(home.path)
        db.commit()
        home.sweep()


@contextmanager
def query(home: Home, sql: str) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """Run a user's query. A warehouse that was deleted, or moved with its home, is rebuilt."""
    home.require()
    home.upgrade()
    listed = manifest.load(home.path)
    if any(view in sql.lower() for view in VIEWS):  # DuckDB checks only the warehouse's own blocks
        home.require_intact()
    if listed.published_from != str(home.path) or not home.warehouse.exists():
        publish(home)
    try:
        # Connecting by path could return a file that this process opened before a publication.
        with duckdb.connect(config=OFFLINE) as db:
            db.execute(
                f"attach {literal(home.warehouse)} as warehouse (read_only); use warehouse;"
                f"set TimeZone = {literal(listed.record(Days).timezone or 'UTC')};"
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
    home.require_intact()
    if home.warehouse.name in str(error) and isinstance(error, duckdb.IOException):
        raise HomeError(f"{home.warehouse} is damaged. Delete it, and it is made again.") from None


def _export(db: Transaction, home: Home, intact: set[str]) -> list[str]:
    """Return the files' paths within the home."""
    (home.path / "export").mkdir(exist_ok=True)
    paths = {name: f"export/{name}.parquet" for name in EXPORTED}
    before, now = db.load(Exports).exported, {}
    for name, path in paths.items():
        now[name] = hashlib.sha256(repr((TABLES[name], db.parts(name))).encode()).hexdigest()[:16]
        if path not in intact or before.get(name) != now[name]:
            order = ", ".join(f'"{column}"' for column in TABLES[name].key)
            move_into_place(db.write(f"from {name} order by {order}"), home.path / path)
    db.save(Exports(now))
    return list(paths.values())


def _still_needed(listed: Manifest) -> dict[str, int | None]:
    """The replaced files that a reader may still have open."""
    now, kept = time.time(), dict[str, int | None]()
    for name, until in listed.retired.items():
        lasts = CONNECTION_LASTS if name.partition("/")[0] in VIEWS else READER_LASTS
        if not listed.erasing and (until is None or until > now):
            kept[name] = until or int(now + lasts.total_seconds())
    return kept
