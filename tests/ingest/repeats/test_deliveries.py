"""One set of posts in random pieces, orders, overlaps, formats and precisions of time."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from ghvae.flows.runs import running
from ghvae.ingest import imports
from ghvae.ingest.undo import preview, take_back
from ghvae.segments.step import build_tables
from ghvae.store.home import Home
from tests.ingest.loading import ingest, reviews, stored, stream
from tests.pipeline import saved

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
    """Files that hold every post at least once, and overlap by a day or more."""
    cuts = [0, *sorted(random.choice(range(1, len(posts)), n_pieces - 1, False)), len(posts)]
    files = []
    for at in random.permutation(n_pieces):
        first = max(cuts[at] - random.integers(25, 50), 0)
        piece = posts[first : cuts[at + 1] + random.integers(25, 50)]
        piece = piece.sample(fraction=1, shuffle=True, seed=int(at))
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


def dealt(random):
    """Reviews, and files of them: any split and overlap, with or without ids, text and times."""
    n, days = random.choice([40, 150, 600]), random.choice([1, 5, 30])
    seed = random.integers(1 << 30)
    posts = stream(n, days, seed, first_id=random.choice([1, 5_000, 10**17])).drop(
        "score", "author"
    )
    posts = posts.with_columns(
        reviews(n, days, seed)["stars"],
        text=pl.when(pl.Series(random.random(n) < 0.5)).then("text").otherwise(pl.lit("Great app")),
    )
    n_files = random.integers(2, 5)
    if random.random() < 0.5:  # by time, as exports are; or at random, as shops and searches are
        homes = np.sort(random.integers(n_files, size=n))
        reach = random.integers(n // 3, size=n_files) * (random.random(n_files) < 0.7)
        masks = [(homes == at) | np.roll(homes == at, reach[at]) for at in range(n_files)]
    else:
        homes, shared = random.integers(n_files, size=n), random.choice([0, 0.2, 0.9])
        masks = [(homes == at) | (random.random(n) < shared) for at in range(n_files)]
    files = []
    for at in random.permutation(n_files):
        file = posts.filter(masks[at]).with_columns(TIMES[random.integers(4)])
        file = file.reverse() if random.random() < 0.5 else file
        file = [file, file.drop("id"), file.drop("id").with_row_index("id", 1)][random.integers(3)]
        files.append(file.drop("text") if random.random() < 0.5 else file)
    return posts, [file for file in files if len(file)]


def check_dealt(seed, folder):
    """Return how many posts were lost, and how many a second load of the same files added."""
    random, home = np.random.default_rng(seed), folder / "home"
    posts, files = dealt(random)
    paths = [saved(file, folder / f"{at}.csv") for at, file in enumerate(files)]
    options = {"score_column": "stars", "score_range": (1, 5)}
    for some in filter(len, np.split(np.array(paths), [random.integers(len(paths))])):
        ingest(home, *some, **options)
    have = Counter(stored(home, "select day, (sentiment * 2 + 3)::int from posts").rows())
    lost = Counter(posts.select(TIME.dt.date(), "stars").rows()) - have
    with Home(home).writing() as db:
        imports.read_files_again(db)
    return lost.total(), ingest(home, *paths, **options).stored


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


@pytest.mark.parametrize("seed", range(3))
def test_no_post_is_lost_and_no_file_doubles_however_they_are_dealt(seed, tmp_path):
    assert check_dealt(seed, tmp_path) == (0, 0)


@pytest.mark.slow
def test_the_tables_are_those_of_one_clean_load(tmp_path):
    assert check_deliveries(0, tmp_path)


@pytest.mark.slow
def test_any_import_can_be_taken_back_as_if_it_had_never_been(tmp_path):
    assert check_undo(0, tmp_path)
