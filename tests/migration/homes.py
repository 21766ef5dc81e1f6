"""The homes that the releases wrote, with their input files. write_format_N.py made each."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import duckdb

from ghvae.store.session import literal
from tests.migration.packing import PLACE


def unpack(root, format=1, webhook_url="json://127.0.0.1:9/unused"):
    """Return the home, as if the release had written it under `root`."""
    with tarfile.open(Path(__file__).with_name(f"format_{format}.tar.xz")) as archive:
        archive.extractall(root, filter="data")
    home = root / "home"
    for path in (home / "manifest.json", home / "ghvae.toml", *home.glob("mlartifacts/**/MLmodel")):
        path.write_text(path.read_text().replace(PLACE, str(root)).replace("WEBHOOK", webhook_url))
    with (home / "ghvae.toml").open("a") as settings:
        # Its source, the file's last table, has had no post since the archive was made.
        settings.write("\nsilent_after_hours = 876000\n")
    with closing(sqlite3.connect(home / "mlflow.db")) as db, db:
        columns = "from sqlite_master t, pragma_table_info(t.name) c where t.type = 'table'"
        for table, column in db.execute(f"select t.name, c.name {columns}").fetchall():
            db.execute(
                f"update {table} set `{column}` = replace(`{column}`, ?1, ?2) "
                f"where instr(`{column}`, ?1)",
                (PLACE, str(root)),
            )
    with duckdb.connect() as db:
        db.execute(f"attach {literal(home / 'warehouse.duckdb')} as home; use home")
        db.execute((root / "posts_view.sql").read_text().replace(PLACE, str(root)))
    (home / "warehouse.duckdb").chmod(0o444)
    return home


def inputs(home):
    """Each file that the release loaded by name, with its options."""
    options = json.loads((home.parent / "options.json").read_text())
    return [(home.parent / "inputs" / name, own) for name, own in options.items()]
