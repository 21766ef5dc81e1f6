"""A post is stored once, however it comes again, and two posts are never taken for one."""

import shutil
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from ghvae.flows.runs import running
from ghvae.ingest.files import ingest_files
from ghvae.ingest.stage import File
from ghvae.readers.options import ReadOptions
from ghvae.store import transaction
from tests.ingest.loading import ingest, reviews, stored, stream, undo, written
from tests.pipeline import between, real_data, saved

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


@pytest.mark.parametrize("numbered", [False, True])
def test_two_files_of_one_month_s_dates_and_stars_are_stored_whole(tmp_path, caplog, numbered):
    files = [reviews(600, 30, seed) for seed in (1, 2)]
    if numbered:
        files = [file.with_row_index("id", 1) for file in files]
    paths = [saved(file, tmp_path / f"{at}.csv") for at, file in enumerate(files)]
    assert (ingest(tmp_path / "home", *paths).stored, caplog.text) == (1_200, "")
    assert stored(tmp_path / "home").n_unique(["id", "created_at"]) == 1_200


def test_two_shops_with_the_same_ids_and_nameless_authors_are_stored_whole(tmp_path):
    shops = [
        reviews(40, 1, seed).with_row_index("id", 5_200).with_columns(author=pl.lit("Anonymous"))
        for seed in (1, 2)
    ]
    paths = [saved(shop, tmp_path / f"{at}.csv") for at, shop in enumerate(shops)]
    assert ingest(tmp_path / "home", *paths).stored == 80


def test_dates_and_stars_that_overlap_are_repeats_though_some_reviews_have_gone(tmp_path):
    home, month = tmp_path / "home", reviews(600, 30, 1)
    ingest(home, saved(month[:410], tmp_path / "a.csv"))  # it ends in the middle of a day
    ingest(home, saved(reviews(600, 30, 2), tmp_path / "other_shop.csv"))
    later = pl.concat([month[190:250], month[251:300], month[301:]])
    counts = ingest(home, saved(later, tmp_path / "b.csv"))
    assert (counts.stored, counts.repeats) == (190, 218)


@pytest.mark.parametrize("content", ["labels", "the same labels", "texts"])
def test_two_regions_with_six_posts_a_minute_are_stored_whole(tmp_path, content):
    paths = []
    for seed, region in enumerate(("north", "south")):
        random = np.random.default_rng(seed * (content != "the same labels"))
        minutes = pl.duration(minutes=pl.int_range(pl.len()) // 6)
        posts = pl.DataFrame({"score": random.uniform(-1, 1, 600).round(3)}).with_columns(
            created_at=pl.datetime(2024, 1, 1) + minutes, region=pl.lit(region)
        )
        if content == "texts":
            opening = "Thank you for asking what I think of the new version of the app. " * 2
            posts = posts.with_columns(text=pl.format(opening + "{}", "score"))
        else:
            posts = posts.with_columns(label=LABEL).drop("score")
        paths.append(saved(posts, tmp_path / f"{region}.csv"))
    assert ingest(tmp_path / "home", *paths).stored == 1_200


def test_what_cannot_be_told_is_stored_with_a_warning(home_of, tmp_path, caplog):
    few = WAYS["under other ids"](KINDS["labels"](stream()[60:65]))
    assert ingest(home_of("labels"), saved(few, tmp_path / "few.csv")).stored == 5
    assert "5 rows look like stored posts" in caplog.text and "`ghvae undo 2`" in caplog.text


def test_a_text_that_is_one_of_a_kind_is_a_repeat_among_other_posts(home_of, tmp_path):
    shared = pl.concat([stream()[10:90:20], stream(seed=1)]).drop("id", "score")
    counts = ingest(home_of("text"), saved(shared, tmp_path / "search.csv"))
    assert (counts.stored, counts.repeats) == (120, 4)


def test_a_file_that_grows_repeats_all_that_it_had(tmp_path):
    rows, home = ["2024-01-01,positive"] * 2, tmp_path / "home"
    for more in ("2024-01-01,negative", "2024-01-01,positive", "2024-01-02,positive"):
        rows.append(more)
        ingest(home, written(tmp_path / "a.csv", "date,label", *rows))
        assert len(stored(home)) == len(rows)


def test_keep_repeats_keeps_what_no_id_shows_to_be_a_repeat(home_of, tmp_path):
    home = home_of("scores")
    again = saved(KINDS["scores"](stream()[:100]).drop("id"), tmp_path / "again.csv")
    assert [ingest(home, again, keep_repeats=keep).stored for keep in (False, True)] == [0, 100]
    assert ingest(home, again.rename(tmp_path / "moved.csv"), keep_repeats=True).stored == 0


HEADER = "id,created_at,author,text"
POST = "select text, sentiment > 0, day::varchar from posts"
LOVED = ("I love it", True, "2024-01-01")


@pytest.mark.parametrize(
    ("id", "time"),
    [("1745000000123456789", "2024-09-09 12:31"), ("880", "2024-03-01"), ("1", "2024-01-01 10:00")],
)
def test_an_edit_replaces_its_post_until_it_is_taken_back(tmp_path, id, time):
    home, first = tmp_path / "home", f"{id},2024-01-01 10:00,ana,I love it"
    ingest(home, written(tmp_path / "a.csv", HEADER, first))
    edit = written(tmp_path / "b.csv", HEADER, f"{id},{time},ana,I hate it")
    assert ingest(home, edit).stored == 0
    hated = ("I hate it", False, time[:10])
    assert stored(home, POST).rows() == [hated]
    assert set(stored(home, "select day::varchar from unbuilt").to_series()) == {LOVED[2], hated[2]}
    undo(home, 2)
    assert stored(home, POST).rows() == [LOVED]


def test_an_old_export_takes_an_edit_back_only_with_replace(tmp_path):
    home = tmp_path / "home"

    def load(name, text, **options):
        lines = (HEADER, f"880,2024-01-01 10:00,ana,{text}", " " * len(name))
        ingest(home, written(tmp_path / f"{name}.csv", *lines), **options)
        return stored(home)["text"].item()

    assert [load("a", "good"), load("bb", "bad"), load("ccc", "bad")] == ["good", "bad", "bad"]
    undo(home, 2)  # the third import brought that edit too
    assert [load("dddd", "good"), load("dddd", "good", replace=True)] == ["bad", "good"]


def test_a_platform_s_id_names_its_post_however_short(tmp_path):
    home = tmp_path / "home"
    for line in ("1,2024-01-01 10:00,ana,I love it", "1,2024-06-01 09:00,ana2,I hate it"):
        answer = written(tmp_path / "answer.csv", HEADER, line)
        with running(home, "ingest") as run:
            ingest_files(run, [File(answer, ReadOptions(), "forum", "forum", has_lines=False)])
    assert stored(home, POST).rows() == [("I hate it", False, "2024-06-01")]


def test_the_later_row_of_one_file_is_the_edit(tmp_path):
    rows = ("880,2024-01-01 10:00,ana,I hate it", "880,2024-01-01 10:00,ana,I love it")
    assert ingest(tmp_path / "home", written(tmp_path / "a.csv", HEADER, *rows)).repeats == 1
    assert stored(tmp_path / "home", POST).rows() == [LOVED]


def test_the_export_with_an_edited_review_has_its_later_version(tmp_path):
    assert ingest(tmp_path / "home", real_data("exports/edited_review_same_date.csv")).stored == 7
    first = stored(tmp_path / "home", "from posts order by created_at").row(0, named=True)
    assert "nothing syncs" in first["text"] and first["sentiment"] == -1


def test_many_files_in_one_run_are_compared_with_each_other(tmp_path):
    posts, home = KINDS["scores"](stream(first_id=500)), tmp_path / "home"
    ingest(home, saved(between(posts, 0, 0), tmp_path / "first.csv"))
    pieces = [between(posts, at, at) for at in range(6)]
    pieces[2] = pl.concat([pieces[2]] * 2)
    pieces.append(WAYS["without seconds"](pieces[5]))
    pieces += [WAYS["without ids"](pieces[at]) for at in (1, 3, 4)]
    counts = ingest(home, *(saved(p, tmp_path / f"{at}.csv") for at, p in enumerate(pieces)))
    assert counts.repeats == len(posts)
    assert stored(home)["id"].sort().equals(posts["id"])


def test_large_days_that_come_again_are_repeats_that_outlast_an_undo(tmp_path):
    home, posts = tmp_path / "home", KINDS["scores"](stream(500, days=3))
    ingest(home, saved(posts[:480], tmp_path / "first.parquet"))
    edited = posts.with_columns(pl.col("score").replace(posts["score"][30], 0.1234))[5:]
    counts = ingest(home, saved(edited, tmp_path / "again.parquet"))
    assert (counts.stored, counts.repeats, len(stored(home, "from repeated_days"))) == (20, 475, 2)
    undo(home, 1)
    scores = stored(home, "select sentiment from posts order by created_at").to_series()
    assert scores.equals(edited["score"])


@pytest.mark.slow
def test_long_posts_come_again_within_the_limit_on_memory(tmp_path, monkeypatch):
    """100 MB of text, and as much memory."""
    monkeypatch.setattr(transaction, "MEMORY_LIMIT", "100MB")
    posts = stream(2_500).drop("id").with_columns(pl.col("text").str.pad_end(40_000, "x"))
    ingest(tmp_path / "home", saved(posts[1:], tmp_path / "long.csv"))
    counts = ingest(tmp_path / "home", saved(posts, tmp_path / "long.csv"))
    assert (counts.stored, counts.repeats) == (1, 2_499)
