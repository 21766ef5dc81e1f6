"""Run the queries of sql/ingest, which build on each other through temporary tables and views."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ghvae import sql
from ghvae.store.session import Session, literal, no_rows, scan_table


def query(name: str) -> str:
    return sql.relation(f"ingest/{name}")


def define_macros(db: Session) -> None:
    if not db.value("select getvariable('zone')"):
        db.connection.execute(f"set variable zone = {literal(db.timezone)}")
        db.connection.execute(query("macros"))


def used(select: str, params: Mapping[str, Any]) -> dict[str, Any]:
    """DuckDB refuses a parameter that a query does not use."""
    return {name: params[name] for name in re.findall(r"\$([a-z_]+)", select)}


def temp_table(
    db: Session, name: str, select: str, params: Mapping[str, Any] | None = None, **frames: Any
) -> None:
    statement = f"create or replace temp table {name} as {select}"
    db.execute(statement, params and used(select, params), **frames)


def temp_view(db: Session, name: str, select: str) -> None:
    db.execute(f"create or replace temp view {name} as {select}")


def view_posts(db: Session, name: str, paths: Sequence[Path], where: str = "true") -> None:
    """A view of the posts in these files. A `place` is the number of a file and of a row in it."""
    rows = f"select *, 0::bigint as place from {no_rows('posts')}"
    if paths:
        place = "(file_index::bigint << 32) + file_row_number"
        rows = f"select *, {place} as place from {scan_table('posts', paths)}"
    temp_view(db, f"{name}_rows", f"{rows} where {where}")
    temp_view(db, name, f"from described('{name}_rows')")
