"""Simulated posts with a marker in every field that a person writes, and the search for it."""

import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import duckdb
import polars as pl

from ghvae.store.session import literal
from tests.pipeline import day, saved, simulated

MARKER = "zorblax"
AUTHOR_MARKER = "quillfox"
AUTHORS = [f"{AUTHOR_MARKER}{number}" for number in range(40)]
BY_AUTHORS = [word for author in AUTHORS for word in ("--author", author)]
DAYS = 24


def write_files(folder, topic):
    """Calm days up to yesterday, and a file of complaints on the last of them."""
    calm = simulated(DAYS, [topic], per_day=12, text=True).with_columns(device=pl.lit("phone"))
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    later = today.date() - day(DAYS)
    calm = calm.with_columns(pl.col("created_at") + later)
    things = ["is broken", "crashes, awful", "is terrible", "fails, I hate it"]
    marked = pl.DataFrame(
        {
            "id": f"m{at}",
            "created_at": today - timedelta(hours=12, minutes=5 * at),
            "topic": topic,
            "author": author,
            "text": f"paying by {MARKER} credit card {things[at % 4]} since {at} hours",
            "device": f"{MARKER} tablet",
        }
        for at, author in enumerate(AUTHORS)
    )
    files = saved(calm, folder / "calm.csv"), saved(marked, folder / "marked.csv")
    with files[1].open("a") as file:
        file.write(f"m99,{MARKER} o'clock,{topic},{AUTHORS[0]},my {MARKER} is gone,{MARKER}\n")
    return files


def traces(folder, word=f"{MARKER}|{AUTHOR_MARKER}"):
    """The files under a folder that hold the word, as bytes or once they are decoded."""
    return sorted(
        str(path.relative_to(folder))
        for path in folder.rglob("*")
        if path.is_file() and re.search(word.encode(), _decoded(path).lower())
    )


def _decoded(path):
    try:
        content = path.read_bytes()
    except FileNotFoundError:  # a server's passing file
        return b""
    if content.startswith(b"PAR1"):
        return content + str(pl.read_parquet(content).rows()).encode()
    if content.startswith(b"SQLite"):
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
            return content + "".join(db.iterdump()).encode()
    if content[8:12] == b"DUCK":
        with duckdb.connect() as db:
            db.execute(f"attach {literal(path)} as home (read_only); use home")
            names = [name for (name,) in db.sql("show tables").fetchall()]
            return content + str([db.sql(f"from {name}").pl().rows() for name in names]).encode()
    return content
