"""Clear what older releases left in Prefect's and MLflow's files. It can safely be repeated."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from ghvae import sql
from ghvae.errors import HomeError
from ghvae.store.files import write_atomically

_OUR_NAME = re.compile(rb"(?m)^[ -]*ghvae==.*\n?")


def clear_prefect(home: Path) -> None:
    """Its logs, summaries and errors quoted posts, where `forget` cannot reach. The runs stay."""
    folder = home / "prefect"
    shutil.rmtree(folder / "storage", ignore_errors=True)  # the pickled errors of failed runs
    if not (folder / "prefect.db").exists():
        return
    try:
        with closing(sqlite3.connect(folder / "prefect.db", timeout=60)) as db:
            db.executescript(sql.relation("migration/clear_prefect") + ";")
            db.executescript("vacuum; pragma wal_checkpoint(truncate);")  # the freed pages too
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname in ("SQLITE_BUSY", "SQLITE_FULL"):
            raise HomeError(f"{folder / 'prefect.db'} cannot be upgraded: {error}.") from None
        # It is damaged or half made, and the next start makes a new one.
        for file in folder.glob("prefect.db*"):
            file.unlink()


def drop_our_requirement(home: Path) -> None:
    """Registered models asked pip for `ghvae`, a name that an index may give to anyone."""
    for name in ("requirements.txt", "conda.yaml"):
        for path in (home / "mlartifacts").rglob(name):
            write_atomically(path, _OUR_NAME.sub(b"", path.read_bytes()))
