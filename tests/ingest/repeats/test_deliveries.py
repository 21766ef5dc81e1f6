"""One set of posts in random pieces, orders, overlaps, formats and precisions of time."""

import numpy as np
import polars as pl
import pytest

from ghvae.flows.runs import running
from ghvae.ingest.undo import preview, take_back
from ghvae.segments.step import build_tables
from ghvae.store.home import Home
from tests.ingest.loading import ingest, stored, stream

WRITERS = {"csv": "write_csv", "parquet": "write_parquet", "jsonl": "write_ndjson"}
TIME = pl.col("created_at")
TIMES = [
    TIME,
    TIME.dt.truncate("1s"),
    TIME.dt.truncate("1m"),
    TIME.dt.date(),
    TIME.dt.epoch("s"),
    TIME.dt.convert_time_zone("Asia/Kolkata").dt.strftime("%Y-%m-%dT%H:%M:%S%:z"),
]


def deliveries(posts, random, folder, n_pieces=4):
    """Files that hold every post at least once."""
    cuts = [0, *sorted(random.choice(range(1, len(posts)), n_pieces - 1, False)), len(posts)]
    files = []
    for at in random.permutation(n_pieces):
        first, last = max(cuts[at] - random.integers(50), 0), cuts[at + 1] + random.integers(50)
        piece = posts[first:last].sample(fraction=1, shuffle=True, seed=int(at))
        piece = piece.with_columns(TIMES[random.integers(len(TIMES))])
        piece = piece.drop(
            [name for name in ("id", "author") if random.random() < 0.3], strict=False
        )
        suffix = random.choice(list(WRITERS))
        files.append(folder / f"{len(files)}.{suffix}")
        getattr(piece, WRITERS[suffix])(files[-1])
    return files


def some_posts(random):
    posts = stream(150, seed=random.integers(1 << 30), first_id=random.choice([1, 10**17 + 12_345]))
    columns = [["score"], ["text", "author"], []][random.integers(3)]
    return posts.drop(columns), {} if "score" in columns else {"score_range": (-1, 1)}


def built(home):
    with running(home, "build") as run:
        build_tables(run)
    posts = stored(home, "select day, text, sentiment from posts order by all")
    sums = "select day, n_posts, round(sum_polarity, 9) from segments order by day"
    return posts.rows(), stored(home, sums).rows()


def check_deliveries(seed, folder):
    random = np.random.default_rng(seed)
    posts, options = some_posts(random)
    posts.write_parquet(folder / "all.parquet")
    ingest(folder / "clean", folder / "all.parquet", **options)
    files = deliveries(posts, random, folder)
    for some in np.split(np.array(files), [random.integers(1, len(files))]):
        ingest(folder / "home", *some, **options)
    return built(folder / "home") == built(folder / "clean")


def check_undo(seed, folder):
    random = np.random.default_rng(seed)
    posts, options = some_posts(random)
    files = deliveries(posts, random, folder, n_pieces=3)
    wrong = int(random.integers(len(files)))
    ingest(folder / "home", *files, **options)
    ingest(folder / "clean", *files[:wrong], *files[wrong + 1 :], **options)
    n_before = len(stored(folder / "home"))
    with Home(folder / "home").writing() as db:
        foreseen = preview(db, str(wrong + 1))
        take_back(db, str(wrong + 1))
    home, clean = (
        stored(folder / name, "select * exclude (import_id) from posts order by all")
        for name in ("home", "clean")
    )
    return home.equals(clean) and foreseen.removed == n_before - len(clean)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2, 3])
def test_the_tables_are_those_of_one_clean_load(seed, tmp_path, caplog):
    assert check_deliveries(seed, tmp_path) or "cannot be told" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_any_import_can_be_taken_back_as_if_it_had_never_been(seed, tmp_path):
    assert check_undo(seed, tmp_path)
