"""Pack a home that a release wrote, so that `homes.unpack` can put it in any folder."""

import os
import re
import shutil
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import duckdb

from ghvae import environment

PLACE = "/ROOT"  # stands for the folder that the archive is unpacked in


def pack(write_home, name):
    environment.set_defaults()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        write_home(root)
        take_out_the_machine(root)
        with tarfile.open(Path(__file__).with_name(name), "w:xz") as archive:
            for path in sorted(root.iterdir()):
                archive.add(path, path.name, filter=_anonymous)


def take_out_the_machine(root):
    """Put PLACE for every path, and drop what is large and drawn again by any run."""
    home = root / "home"
    for path in (home / "report.html", home / ".lock", *home.glob("mlartifacts/**/*.png")):
        path.unlink(missing_ok=True)
    for path in home.glob("mlartifacts/**/*.html"):
        path.unlink()
    shutil.rmtree(home / "prefect", ignore_errors=True)

    def neutral(text):
        text = text.replace(str(root), PLACE).replace(os.environ["PYTHONPATH"], "/CHECKOUT")
        return re.sub(re.escape(tempfile.gettempdir()) + "/", "/TEMPORARY/", text)

    for path in (home / "manifest.json", *home.glob("mlartifacts/**/MLmodel")):
        path.write_text(neutral(path.read_text()))
    with closing(sqlite3.connect(home / "mlflow.db", isolation_level=None)) as db:
        db.create_function("neutral", 1, neutral)
        for table, column in db.execute(
            "select t.name, c.name from sqlite_master t, pragma_table_info(t.name) c "
            "where t.type = 'table'"
        ).fetchall():
            db.execute(
                f"update {table} set `{column}` = neutral(`{column}`) where `{column}` like '%/%'"
            )
        db.execute("vacuum")
    # The view `posts` spells out paths, so it is kept as text, to be made again when unpacking.
    old = (home / "warehouse.duckdb").rename(root / "old.duckdb")
    with duckdb.connect() as db:
        old.chmod(0o644)
        db.execute(f"attach '{old}' as old")
        (view,) = db.execute("select sql from duckdb_views() where view_name = 'posts'").fetchone()
        (root / "posts_view.sql").write_text(neutral(view))
        db.execute(f"attach '{home}/warehouse.duckdb' as new (storage_version 'v1.4.0')")
        db.execute("drop view old.posts; copy from database old to new")
    old.unlink()


def _anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member
