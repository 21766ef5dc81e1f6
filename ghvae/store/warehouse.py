"""`warehouse.duckdb`: built aside and swapped in, so that no reader blocks or sees half a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from ghvae.errors import InputError
from ghvae.schema import TABLES
from ghvae.store import manifest
from ghvae.store.files import move_into_place
from ghvae.store.home import Home
from ghvae.store.session import OFFLINE, literal
from ghvae.store.transaction import Transaction

# The default version is refused by 1.x clients; older ones replay a stale WAL onto a new file.
STORAGE_VERSION = "v1.4.0"
EXPORTED = ("drift_scores", "drift_latents", "drift_events", "drift_evidence")
READING_STATEMENTS = {"SELECT", "EXPLAIN", "PRAGMA", "SET", "VARIABLE_SET", "CREATE", "MULTI"}


def publish(home: Home) -> None:
    with home.writing() as db:
        db.compact()
        db.commit()  # the warehouse may name only committed files
        _replace_warehouse(db, home)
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
        raise InputError(str(error)) from None


def _replace_warehouse(db: Transaction, home: Home) -> None:
    draft = db.draft(".duckdb")
    run = db.connection.execute
    options = f"storage_version '{STORAGE_VERSION}', recovery_mode 'no_wal_writes'"
    # The file is made anew by every run, and trying these methods takes 40% of the time.
    run("set disabled_compression_methods = 'alp,alprd,fsst,rle,zstd'")
    run(f"attach {literal(draft)} as next ({options}); begin")
    for name, table in TABLES.items():
        if not table.published:
            continue
        columns = ", ".join(f'"{column}"' for column in table.names)
        rows = f"select {columns} from {db.source(name)}"
        kind = "view" if name == "posts" else "table"
        order = "" if kind == "view" else " order by " + ", ".join(f'"{k}"' for k in table.key)
        run(f"create {kind} next.{name} as {rows}{order}")
        run(f"comment on {kind} next.{name} is {literal(table.meaning)}")
        for column in table.columns:
            run(f'comment on column next.{name}."{column.name}" is {literal(column.meaning)}')
    run("commit; checkpoint next; detach next")
    draft.chmod(0o444)
    home.warehouse.with_suffix(".duckdb.wal").unlink(missing_ok=True)
    move_into_place(draft, home.warehouse)


def _export(db: Transaction, home: Home) -> None:
    folder = home.path / "export"
    folder.mkdir(exist_ok=True)
    for name in EXPORTED:
        order = ", ".join(f'"{column}"' for column in TABLES[name].key)
        move_into_place(db.write(f"from {name} order by {order}"), folder / f"{name}.parquet")
