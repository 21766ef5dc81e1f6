import shutil

import polars as pl
import pytest

from tests.ingest.loading import ingest, stored, stream, written
from tests.ingest.marker import traces
from tests.pipeline import between, day, query, results, run_steps, saved, simulated, value

POSTS = simulated(25, shifts={20: -0.9}, text=True)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forget")
    home, file = folder / "home", saved(POSTS, folder / "posts.csv")
    with file.open("a") as more:
        more.write("bad1,no date,a,user3,a secret of user3\nbad2,no date,a,user30,harmless\n")
    # The second file has a post's link and version, and is kept beside the first for `undo`.
    note = pl.col("text").str.extract(r"(note\d+x)")
    fuller = POSTS.with_columns(url="https://example.org/" + note, version=note, views=7)
    run_steps(home, file, saved(fuller, folder / "fuller.csv"), report=True)
    assert value(home, "select count(url) + count(attributes) + count(reach) from posts") == 2_250
    return folder


@pytest.fixture
def home(loaded, tmp_path):
    return shutil.copytree(loaded, tmp_path, dirs_exist_ok=True) / "home"


def test_a_post_is_erased_everywhere_and_does_not_come_back(home, tmp_path, ghvae):
    shown = "select post_id, item from drift_evidence where kind = 'post' order by rank"
    id, text = query(home, shown).row(0)
    word = text.split()[-1]
    assert word in str(stored(home).rows())
    assert "Erased 1 posts" in ghvae("forget", "--home", home, "--id", id).stdout
    assert traces(home, word) == [] and not query(home, shown).is_empty()
    assert value(home, f"select n_posts from drift_scores where day = '{day(20)}'") == 29
    assert ingest(home, tmp_path / "posts.csv").skipped == {"forgotten": 1}
    assert traces(home, word) == []


def test_an_author_is_erased_from_rejected_rows_and_later_files_too(home, tmp_path, ghvae):
    ghvae("forget", "--home", home, "--author", "@User3")
    later = saved(between(simulated(30, text=True), 25, 29), tmp_path / "later.csv")
    run_steps(home, tmp_path / "posts.csv", later)
    assert value(home, "select count(*) from posts where author = 'user3'") == 0
    assert value(home, "select count(*) from posts where author = 'user30'") > 0
    assert traces(home, "a secret") == [] and traces(home, "harmless")


def test_old_text_is_erased_and_the_scores_stay(home, tmp_path, ghvae):
    before = query(home, "from drift_scores")
    ghvae("forget", "--home", home, "--text-before", day(22))
    ingest(home, tmp_path / "fuller.csv", replace=True)
    kept = "coalesce(text, url, reach::varchar, attributes::varchar) is not null"
    assert stored(home, f"select min(day) from posts where {kept}").item() == day(22)
    assert query(home, "from drift_scores").equals(before)
    assert not any(traces(home, f"note{at}x") for at in (0, 600, 615, 629))
    quoted = "from drift_evidence join posts on post_id = id where item like '%app%'"
    assert value(home, f"select count(*) {quoted} and day < '{day(22)}'") == 0


def test_erasing_a_history_s_ends_or_a_whole_topic_leaves_what_a_clean_run_would(tmp_path, ghvae):
    posts = simulated(12, "ab")
    doomed = ~pl.col("created_at").dt.date().is_between(day(2), day(9)) | (pl.col("topic") == "b")
    posts = posts.with_columns(author=pl.when(doomed).then(pl.lit("bot")).otherwise("author"))
    run_steps(tmp_path / "home", saved(posts, tmp_path / "posts.csv"))
    ghvae("forget", "--home", tmp_path / "home", "--author", "bot")
    run_steps(tmp_path / "clean", saved(posts.filter(~doomed), tmp_path / "posts.csv"))
    assert results(tmp_path / "home") == results(tmp_path / "clean")


def test_a_post_of_one_topic_is_erased_and_stays_out_in_any_form(tmp_path, ghvae):
    home, posts = tmp_path / "home", stream(40).drop("score")
    for topic in "ab":
        ingest(home, saved(posts, tmp_path / "posts.csv"), topic=topic)
    shown = ghvae("forget", "--home", home, "--id", 7, "--dry-run").stdout
    assert "Would erase 2 posts" in shown and "Topics: a, b" in shown and len(stored(home)) == 80
    refusal = ghvae("forget", "--home", home, "--id", 7, "--topic", "aa", status=1).stderr
    assert "nearest is 'a'" in refusal
    assert "Topics: a\n" in ghvae("forget", "--home", home, "--id", 7, "--topic", "a").stdout

    rounded = posts.with_columns(pl.col("created_at").dt.truncate("1m"))
    for again in (rounded, rounded.drop("id")):
        counts = ingest(home, saved(again, tmp_path / "again.csv"), topic="a")
        assert (counts.stored, counts.skipped) == (0, {"forgotten": 1})
    assert stored(home, "select topic from posts where id = '7'").rows() == [("b",)]


def test_an_id_that_two_exports_use_erases_one_post(tmp_path, ghvae):
    home, first, other = tmp_path / "home", stream(30), stream(10, seed=1)
    ingest(home, saved(first, tmp_path / "first.csv"))
    ingest(home, saved(first[5:].drop("id").with_row_index("id", 1), tmp_path / "again.csv"))
    assert "Would erase 1 posts" in ghvae("forget", "--home", home, "--id", 7, "--dry-run").stdout

    ingest(home, saved(other, tmp_path / "other.csv"))
    problem, *choices = ghvae("forget", "--home", home, "--id", 7, status=1).stderr.splitlines()
    assert "2 different posts" in problem and len(stored(home)) == 40
    (choice,) = (line for line in choices if other["created_at"][6].isoformat() in line)
    ghvae("forget", "--home", home, *choice.split())
    assert stored(home, "select source from posts where id = '7'").rows() == [("first.csv",)]
    assert len(stored(home)) == 39


def test_erasing_one_topic_s_text_leaves_the_others_as_they_were(tmp_path, ghvae):
    home, header = tmp_path / "home", "id,created_at,topic,text,score"
    rows = ("1,2024-01-01 10:00,a,secret,-0.5", "2,2024-01-01 11:00,b,,0.5")
    ingest(
        home, written(tmp_path / "ab.csv", header, *rows, "3,never,a,secret,0", "4,never,b,kept,0")
    )
    ingest(home, written(tmp_path / "c.csv", "date,score", "2024-01-01,-0.5", "kept,0"), topic="c")
    assert (
        "future" in ghvae("forget", "--home", home, "--text-before", "2062-01-01", status=1).stderr
    )
    ghvae("forget", "--home", home, "--text-before", day(5), "--topic", "a")
    assert traces(home, "secret") == []
    assert stored(home, "select count(*) from rejected_rows where raw like '%kept%'").item() == 2

    ingest(home, written(tmp_path / "more.csv", header, rows[0], rows[1].replace(",,", ",late,")))
    assert stored(home, "select text from posts where topic < 'c' order by id").rows() == [
        (None,),
        ("late",),
    ]


@pytest.mark.parametrize("arguments", [(), ("--author", "@"), ("--id", "")])
def test_nothing_is_erased_without_a_name(tmp_path, ghvae, arguments):
    assert "--id" in ghvae("forget", "--home", tmp_path, *arguments, status=1).stderr
