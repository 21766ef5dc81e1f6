"""A post is stored once, however it comes again, and two posts are never taken for one."""

import shutil
from datetime import timedelta

import polars as pl
import pytest

from ghvae.ingest.repeats import same_days, screening
from ghvae.ingest.undo import take_back
from ghvae.store import transaction
from ghvae.store.home import Home
from tests.ingest.loading import ingest, stored, stream, written
from tests.pipeline import between, saved

TIME = pl.col("created_at")
LABEL = pl.when(pl.col("score") > 0).then(pl.lit("positive")).otherwise(pl.lit("negative"))
KINDS = {
    "text": lambda posts: posts.drop("score"),
    "scores": lambda posts: posts.drop("text", "author"),
    "labels": lambda posts: posts.select("id", "created_at", label=LABEL),
}
WAYS = {
    "without seconds": lambda posts: posts.with_columns(TIME.dt.truncate("1m")),
    "rounded to seconds": lambda posts: posts.with_columns(TIME.dt.round("1s")),
    "as dates": lambda posts: posts.with_columns(TIME.dt.date()),
    "without its offset": lambda posts: posts.with_columns(TIME - timedelta(hours=5)),
    "without ids": lambda posts: posts.drop("id"),
    "under other ids": lambda posts: posts.with_columns(pl.col("id") + "x"),
    "counted from 1": lambda posts: posts.with_columns(id=pl.int_range(1, pl.len() + 1)),
}


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homes")
    for name, kind in KINDS.items():
        ingest(folder / name, saved(kind(stream()[:100]), folder / "first.csv"))
    return folder


@pytest.fixture
def home_of(homes, tmp_path):
    return lambda kind: shutil.copytree(homes / kind, tmp_path / "home")


@pytest.mark.parametrize(
    ("kind", "ways"),
    [
        ("scores", ["without seconds"]),
        ("labels", ["without its offset"]),
        ("text", ["as dates"]),
        ("labels", ["without ids", "rounded to seconds"]),
        ("scores", ["without ids", "without its offset"]),
        ("text", ["under other ids", "without seconds"]),
        ("scores", ["counted from 1"]),
    ],
    ids=str,
)
def test_days_that_come_again_in_another_form_are_repeats(home_of, tmp_path, kind, ways):
    home, posts = home_of(kind), KINDS[kind](stream()[60:])
    before = stored(home)
    for way in ways:
        posts = WAYS[way](posts)
    counts = ingest(home, saved(posts, tmp_path / "again.csv"))
    assert (counts.stored, counts.repeats) == (20, 40)
    assert stored(home, "from posts where import_id = '1' order by all").equals(before)


@pytest.mark.parametrize("kind", KINDS)
def test_another_export_that_counts_from_one_is_stored_whole(home_of, tmp_path, kind, caplog):
    other = saved(KINDS[kind](stream(seed=1)), tmp_path / "other.csv")
    assert (ingest(home_of(kind), other).stored, caplog.text) == (120, "")


def test_exports_with_dates_and_row_numbers_collide_only_with_a_warning(tmp_path, caplog):
    for kind in ("text", "scores"):
        first, second = (
            saved(WAYS["as dates"](KINDS[kind](stream(seed=seed))), tmp_path / f"{seed}.csv")
            for seed in (1, 2)
        )
        ingest(tmp_path / kind, first, second)
    assert len(stored(tmp_path / "text")) == 240 > len(stored(tmp_path / "scores"))
    assert "if they are other posts, add --keep-repeats" in caplog.text
    ingest(tmp_path / "scores", second, keep_repeats=True)
    assert len(stored(tmp_path / "scores")) == 240


def test_what_cannot_be_told_is_stored_with_a_warning(home_of, tmp_path, caplog):
    few = WAYS["under other ids"](KINDS["labels"](stream()[60:65]))
    assert ingest(home_of("labels"), saved(few, tmp_path / "few.csv")).stored == 5
    assert "cannot be told" in caplog.text and "`ghvae undo 2`" in caplog.text


def test_an_edited_post_is_kept_as_it_was_until_replace(tmp_path, caplog):
    home, header = tmp_path / "home", "id,created_at,text"
    ingest(
        home, written(tmp_path / "a.csv", header, "1745000000123456789,2024-01-01 10:00,I love it")
    )
    edited = written(tmp_path / "b.csv", header, "1745000000123456789,2024-01-09 12:31,I hate it")
    assert ingest(home, edited).stored == 0 and "--replace" in caplog.text
    post = "select text, sentiment > 0, day::varchar from posts"
    assert stored(home, post).rows() == [("I love it", True, "2024-01-01")]
    ingest(home, edited, replace=True)
    assert stored(home, post).rows() == [("I hate it", False, "2024-01-09")]
    assert len(stored(home, "from unbuilt")) == 2


def test_many_files_in_one_run_are_held_against_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr(screening, "MANY_FILES", 3)
    posts, home = KINDS["scores"](stream(first_id=500)), tmp_path / "home"
    ingest(home, saved(between(posts, 0, 0), tmp_path / "first.csv"))
    pieces = [between(posts, at, at) for at in range(6)]
    pieces[2] = pl.concat([pieces[2]] * 2)
    pieces.append(WAYS["without seconds"](pieces[5]))
    counts = ingest(home, *(saved(p, tmp_path / f"{at}.csv") for at, p in enumerate(pieces)))
    assert counts.repeats == sum(len(between(posts, at, at)) for at in (0, 2, 5))
    assert stored(home)["id"].sort().equals(posts["id"])


def test_a_large_file_s_unchanged_days_are_repeats_that_outlast_an_undo(
    home_of, tmp_path, monkeypatch
):
    monkeypatch.setattr(same_days, "LARGE_FILE", 50)
    home, posts = home_of("text"), KINDS["text"](stream())
    edited = posts.with_columns(pl.col("text").replace(posts["text"][30], "edited"))[5:]
    counts = ingest(home, saved(edited, tmp_path / "again.parquet"))
    assert (counts.stored, counts.repeats) == (20, 95)
    with Home(home).writing() as db:
        take_back(db, "1")
    assert stored(home, "select text from posts order by created_at")["text"].equals(edited["text"])


@pytest.mark.slow
def test_long_posts_come_again_within_the_limit_on_memory(tmp_path, monkeypatch):
    """100 MB of text, and as much memory."""
    monkeypatch.setattr(transaction, "MEMORY_LIMIT", "100MB")
    posts = stream(2_500).drop("id").with_columns(pl.col("text").str.pad_end(40_000, "x"))
    ingest(tmp_path / "home", saved(posts[1:], tmp_path / "long.csv"))
    counts = ingest(tmp_path / "home", saved(posts, tmp_path / "long.csv"))
    assert (counts.stored, counts.repeats) == (1, 2_499)
