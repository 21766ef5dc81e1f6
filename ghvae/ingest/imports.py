"""The list of imports, and the files that are known by their content."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from ghvae.store.session import Session, literal
from ghvae.store.transaction import Transaction

Row = dict[str, Any]

_KNOWN = """
from known_files join imports using (import_id)
where fingerprint in (select unnest(?::varchar[])) order by import_id::bigint
"""


def fingerprint(digest: str, *choices: Any) -> str:
    """Equal for two loads that must give the same posts. A new release may read a file better."""
    return hashlib.sha256(msgspec.json.encode([digest, _release(), *choices])).hexdigest()


@cache
def _release() -> str:
    return version("ghvae")


def known_files(db: Session, fingerprints: Iterable[str]) -> dict[str, list[Row]]:
    """The imports that had each fingerprint, the earliest first."""
    found = defaultdict(list)
    for row in db.rows(_KNOWN, [list(fingerprints)]) if db.count("known_files") else ():
        as_json = {name: json.loads(row[name]) for name in ("mapping", "skipped_by_reason")}
        found[row["fingerprint"]].append(row | as_json)
    return dict(found)


def add(db: Transaction, rows: list[Row]) -> None:
    """List imports. Each has the columns of `imports` and of `known_files`."""
    import polars as pl

    if not rows:
        return
    as_json = ("mapping", "skipped_by_reason")
    new = pl.DataFrame(
        [row | {name: json.dumps(row[name]) for name in as_json} for row in rows],
        infer_schema_length=None,
    )
    db.append("imports", "from new", new=new)
    db.append("known_files", "from new where fingerprint != ''", new=new)
    db.state["imports"] = max(int(row["import_id"]) for row in rows)


def first_copy(db: Session, import_id: str) -> Row | None:
    """The earliest import that was not read, since it had this one's bytes."""
    copies = "select import_id, source from imports where copy_of = ? order by import_id::bigint"
    return next(iter(db.rows(copies, [import_id])), None)


def remove(db: Transaction, import_id: str) -> None:
    """Strike an import and its bad rows. Its first copy, if it has one, takes its place."""
    if heir := first_copy(db, import_id):
        names = {"old": import_id, "heir": heir["import_id"]}
        moved = {"copy_of": f"nullif({literal(heir['import_id'])}, import_id)"}
        db.update("imports", moved, f"copy_of = {literal(import_id)}")
        rows = "select * replace ($heir as import_id, $source as source) from rejected_rows"
        db.append(
            "rejected_rows", f"{rows} where import_id = $old", names | {"source": heir["source"]}
        )
    for table in ("imports", "known_files", "rejected_rows"):
        db.delete(table, "import_id = ?", [import_id])


def next_number(db: Session) -> int:
    """The number of an import that was undone is not used again."""
    return db.state.get("imports", 0) + 1


def topics_changed(db: Transaction) -> None:
    """Posts were erased or moved, so every file must be read before it is taken for a repeat."""
    db.swap("known_files", db.parts("known_files"), None)
