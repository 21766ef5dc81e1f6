"""Load files into a home and read its stored tables, without building or scoring."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from ghvae.flows.runs import running
from ghvae.ingest.files import ingest_paths
from ghvae.ingest.undo import take_back
from ghvae.readers.options import ReadOptions
from ghvae.store.home import Home

_WORDS = "love hate slow quick broken lovely app update price support screen login today".split()  # noqa: SIM905


def ingest(home, *paths, **options):
    with running(home, "ingest") as run:
        ingest_paths(run, [str(path) for path in paths], ReadOptions(**options))
    return run.total


def undo(home, import_id):
    with Home(home).writing() as db:
        take_back(db, str(import_id))


def stored(home, sql="from posts order by all"):
    with Home(home).reading() as db:
        return db.frame(sql)


def written(path, *lines):
    path.write_text("\n".join(lines) + "\n")
    return path


def stream(n=120, days=6, seed=0, first_id=1):
    """Simulated posts at irregular times with milliseconds, numbered as an export numbers rows."""
    random = np.random.default_rng(seed)
    start = int(datetime(2024, 1, 1, tzinfo=UTC).timestamp() * 1000)
    times = np.sort(random.integers(start, start + days * 86_400_000, n))
    return pl.DataFrame(
        {
            "id": np.arange(first_id, first_id + n).astype(str),
            "created_at": pl.Series(times).cast(pl.Datetime("ms", "UTC")),
            "author": [f"user{number}" for number in random.integers(0, 40, n)],
            "text": [" ".join(random.choice(_WORDS, 7)) for _ in range(n)],
            "score": random.uniform(-1, 1, n).round(4),
        }
    )


def reviews(n, days, seed):
    """Simulated reviews with no more than a date and stars."""
    stars = np.random.default_rng([seed, 1]).choice(5, n, p=[0.15, 0.05, 0.1, 0.2, 0.5]) + 1
    return stream(n, days, seed).select(date=pl.col("created_at").dt.date(), stars=stars)
