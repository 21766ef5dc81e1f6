"""Simulated posts, the pipeline's steps without Prefect, and a home's tables as frames."""

from contextlib import nullcontext
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from unittest import mock

import duckdb
import numpy as np
import polars as pl
import pytest

from ghvae.flows.pipeline import run_stages
from ghvae.flows.runs import publish, running
from ghvae.readers.options import ReadOptions
from ghvae.store.session import literal

START = date(2024, 1, 1)
RESULTS = (
    *("posts", "segments", "windows", "topics", "models", "rejected_rows"),
    *("drift_scores", "drift_latents", "drift_events", "drift_evidence"),
)
QUICK_TRAINING = "[model]\nsteps = 20\n"
_WORDS = {True: ("love", "great", "good", "nice"), False: ("hate", "awful", "bad", "broken")}


def day(number):
    return START + timedelta(number)


def simulated(days=40, topics=("a",), per_day=30, shifts=None, seed=0, text=False):
    """Posts with a score, or with text. `shifts` moves the mean of some days, by day number."""
    random = np.random.default_rng(seed)
    frames = []
    for topic in topics:
        means = [0.2 + (shifts or {}).get(at, 0) + random.normal(0, 0.02) for at in range(days)]
        scores = random.normal(np.repeat(means, per_day), 0.3).clip(-1, 1).round(4)
        seconds = (np.arange(days * per_day) + 0.5) * 86_400 // per_day
        midnight = datetime.combine(START, datetime.min.time(), UTC)
        frames.append(
            pl.DataFrame({"score": scores, "seconds": seconds.astype(int)}).select(
                id=pl.format("{}{}", pl.lit(topic), pl.int_range(pl.len())),
                created_at=midnight + pl.duration(seconds="seconds"),
                topic=pl.lit(topic),
                author=pl.format("user{}", pl.int_range(pl.len()) % 97),
                score="score",
            )
        )
    posts = pl.concat(frames)
    if not text:
        return posts
    texts = [
        f"the app is {random.choice(_WORDS[score > 0])} today, note{at}x"
        for at, score in enumerate(posts["score"])
    ]
    return posts.drop("score").with_columns(text=pl.Series(texts))


def between(posts, first, last):
    return posts.filter(pl.col("created_at").dt.date().is_between(day(first), day(last)))


def saved(posts, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    (posts.write_csv if path.suffix == ".csv" else posts.write_parquet)(path)
    return path


def configure(home, text):
    home.mkdir(parents=True, exist_ok=True)
    (home / "ghvae.toml").write_text(text)


def run_steps(home, *paths, train=False, report=False, **options):
    """What the daily flow does. Without `train` it needs no MLflow; `report` adds a quarter."""
    with running(home, "daily") as run:
        stages = ["ingest", "build", "score_days", *(["adopt", "train"] if train else [])]
        run_stages(run, stages, paths=[str(path) for path in paths], options=ReadOptions(**options))
        no_report = mock.patch("ghvae.flows.runs.write_report")
        with nullcontext() if report else no_report:
            publish(run)
    return run


def query(home, sql):
    """Read the published warehouse, as an analyst does."""
    with duckdb.connect() as db:
        db.execute(f"attach {literal(home / 'warehouse.duckdb')} as home (read_only); use home")
        db.execute("set TimeZone = 'UTC'")
        return db.sql(sql).pl()


def value(home, sql):
    return query(home, sql).item()


def results(home, tables=RESULTS, without=()):
    """The tables, less what differs between any two runs."""
    volatile = ("scored_at", "rejected_at", "import_id", "mlflow_run_id", *without)
    return {
        table: query(home, f"from {table} order by all").drop(volatile, strict=False).to_dicts()
        for table in tables
    }


def real_data(name):
    path = Path(__file__).parents[2] / "shared" / "data" / name
    if not path.exists():
        pytest.skip("the third-party posts, which are not part of the repository, are absent")
    return path
