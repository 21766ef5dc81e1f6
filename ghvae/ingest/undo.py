"""Take an import back, so that the tables are as if it had never been."""

from typing import NamedTuple

from ghvae.errors import InputError
from ghvae.ingest import erasure, imports
from ghvae.ingest.imports import Row
from ghvae.ingest.queries import query
from ghvae.ingest.repeats import versions
from ghvae.names import nearest
from ghvae.run import Run
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction

_TRAINED_SINCE = "select count(*) from runs where started_at >= ? and len(mlflow_run_ids) > 0"


class Undone(NamedTuple):
    source: str
    removed: int
    staying: int  # posts that it stored, and another import also brought
    reverted: int  # posts of other imports that it edited or filled in
    topics: list[str]
    trained_since: bool  # so a model may have learned from its posts


def preview(db: Session, import_id: str) -> Undone:
    """What taking the import back would do."""
    row = find_import(db, import_id)
    params = {"import": import_id, "has_successor": imports.first_copy(db, import_id) is not None}
    found = db.frame(query("versions/undone"), params)
    counts = (int(found[column].sum()) for column in ("removed", "staying", "reverted"))
    removed, staying, reverted = counts
    trained = removed > 0 and db.value(_TRAINED_SINCE, [row["imported_at"]]) > 0
    return Undone(row["source"], removed, staying, reverted, found["topic"].to_list(), trained)


def undo_import(run: Run, import_id: str) -> Undone:
    with run.home.writing() as db:
        run.check_zone(db)
        undone = preview(db, import_id)
        take_back(db, import_id)
    return undone


def take_back(db: Transaction, import_id: str) -> None:
    versions.take_back(db, import_id, imports.first_copy(db, import_id))
    imports.remove(db, import_id)
    erasure.erase_leftovers(db)


def find_import(db: Session, import_id: str) -> Row:
    listed = {row["import_id"]: row for row in db.rows("from imports order by import_id::bigint")}
    if import_id in listed:
        return listed[import_id]
    if not listed:
        raise InputError(f"There is no import {import_id!r}. This home lists none.")
    if import_id.isdecimal():
        close = min(listed, key=lambda number: abs(int(number) - int(import_id[:18])))
    else:  # a file's name, most likely
        latest = {row["source"]: number for number, row in listed.items()}
        close = latest[nearest(import_id.rpartition("/")[2], latest) or ""]
    raise InputError(
        f"There is no import {import_id!r}. The nearest is {close}, of {listed[close]['source']}. "
        '`ghvae sql "from imports"` lists them all.'
    )
