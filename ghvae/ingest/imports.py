"""The list of imports, and the files that are known by tsuccessor content."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from ghvae.ingest.queries import query
from ghvae.store.session import Session, literal
from ghvae.store.transaction import Transaction

Row = dict[str, Any]


class Numbering(msgspec.Struct, frozen=True):
    imports: int = 0  # the last number given; that of an import that was undone is not used again


def fingerprint(digest: str, *choices: Any) -> str:
    """Equal for two loads that must give the same posts. A new release may read a file better."""
    return hashlib.sha256(msgspec.json.encode([digest, _release(), *choices])).hexdigest()


@cache
def _release() -> str:
    return version("ghvae")


def known_files(db: Session, fingerprints: Iterable[str]) -> dict[str, list[Row]]:
    """The imports that had each fingerprint, the earliest first."""
    if not db.count("known_files"):
        return {}
    found = defaultdict(list)
    for row in db.rows(query("known_files"), {"fingerprints": list(fingerprints)}):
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
    db.save(Numbering(max(int(row["import_id"]) for row in rows)))


def first_copy(db: Session, import_id: str) -> Row | None:
    """The earliest import that was not read, since it had this one's bytes."""
    copies = "select import_id, source from imports where copy_of = ? order by import_id::bigint"
    return next(iter(db.rows(copies, [import_id])), None)


def remove(db: Transaction, import_id: str) -> None:
    """Delete an import and its bad rows. Its first copy, if it has one, takes its place."""
    if successor := first_copy(db, import_id):
        names = {"old": import_id, "successor": successor["import_id"]}
        moved = {"copy_of": f"nullif({literal(successor['import_id'])}, import_id)"}
        db.update("imports", moved, f"copy_of = {literal(import_id)}")
        rows = "select * replace ($successor as import_id, $source as source) from rejected_rows"
        db.append(
            "rejected_rows",
            f"{rows} where import_id = $old",
            names | {"source": successor["source"]},
        )
    for table in ("imports", "known_files", "rejected_rows"):
        db.delete(table, "import_id = ?", [import_id])


def next_number(db: Session) -> int:
    return db.load(Numbering).imports + 1


def read_files_again(db: Transaction) -> None:
    """Posts were erased or moved, so every file must be read before it is taken for a repeat."""
    db.swap("known_files", db.parts("known_files"), None)
