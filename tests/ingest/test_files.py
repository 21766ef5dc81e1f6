import logging

import polars as pl
import pytest

from ghvae.errors import InputError, SettingsError
from ghvae.flows.runs import running
from ghvae.ingest import stage
from ghvae.ingest.files import ingest_paths
from ghvae.ingest.repeats import staged
from ghvae.readers.options import ReadOptions
from tests.ingest.loading import ingest, stored, written
from tests.pipeline import configure, real_data, saved, simulated


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


def test_a_file_loaded_twice_adds_nothing_and_is_not_read_again(home, tmp_path, monkeypatch):
    file = saved(simulated(3), tmp_path / "posts.csv")
    assert ingest(home, file).stored == 90
    with monkeypatch.context() as patch:
        patch.delattr(stage, "read_file")
        again = ingest(home, file)
    assert (again.stored, again.repeats, len(stored(home))) == (0, 90, 90)
    assert stored(home, "select import_id, source from imports").rows() == [("1", "posts.csv")]
    assert ingest(home, file, topic="other").stored == 90


def test_a_load_says_how_it_read_the_file_and_keeps_the_context(home, tmp_path):
    file = written(
        tmp_path / "a.csv",
        "id,created_at,text,url,views,app_version",
        "7,2024-01-01 10:00,the new version is good,https://example.org/7,1200,4.2",
    )
    with running(home, "ingest") as run:
        ingest_paths(run, [str(file)], ReadOptions(timezone="Asia/Tokyo"))
    told = "\n".join(run.readings["a.csv"])
    assert all(part in told for part in ("Asia/Tokyo", "text: text", "is good", "import 1"))
    ((reading, options),) = stored(home, "select reading, options from imports").rows()
    assert "Asia/Tokyo" in reading and "is good" not in reading
    assert options == '{"timezone":"Asia/Tokyo"}'
    context = stored(home, "select url, reach, attributes['app_version'], import_id from posts")
    assert context.rows() == [("https://example.org/7", 1200, "4.2", "1")]


@pytest.mark.parametrize("new_rows", [30, 90])
def test_a_file_that_changes_while_it_is_read_stores_nothing(home, tmp_path, monkeypatch, new_rows):
    file, read_file = saved(simulated(3), tmp_path / "posts.csv"), stage.read_file

    def overwritten(*arguments):
        opened = read_file(*arguments)
        saved(simulated(3)[:new_rows].reverse(), file)
        return opened

    monkeypatch.setattr(stage, "read_file", overwritten)
    with pytest.raises(InputError, match=r"posts\.csv changed while it was read"):
        ingest(home, file)
    assert stored(home).is_empty()


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(
    ("usual", "last", "mean"),
    [
        (["positive"] * 8 + ["neutral", "negative"], ["positive"] * 9 + ["very positive"], 1),
        ([0, 1, 2, 2], [0, 1, 1, 1], -0.25),
    ],
)
def test_a_topic_keeps_its_scale(home, tmp_path, together, usual, last, mean):
    files = [
        written(tmp_path / f"{n}.csv", "date,label", *(f"2024-01-0{n},{one}" for one in labels))
        for n, labels in enumerate([usual, usual, last], 1)
    ]
    for some in [files] if together else [files[:2], files[2:]]:
        ingest(home, *some)
    assert stored(home, "select avg(sentiment) from posts where source = '3.csv'").item() == mean


def test_repeats_are_found_across_the_parts_and_files_of_one_run(home, tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "PART_ROWS", 25)
    monkeypatch.setattr(staged, "HASHES_AT_ONCE", 16)
    posts = simulated(3)
    first = saved(pl.concat([posts[:60], posts[:10]]), tmp_path / "a.csv")
    counts = ingest(home, first, saved(posts[40:], tmp_path / "b.csv"))
    assert (counts.records, counts.stored, counts.repeats) == (120, 90, 30)
    assert dict(stored(home, "select source, count(*) from posts group by 1").rows()) == {
        "a.csv": 60,
        "b.csv": 30,
    }


def test_two_exports_that_count_from_one_do_not_collide(home, tmp_path):
    for name, time in (("a", "10:00"), ("b", "11:00")):
        ingest(
            home,
            written(tmp_path / f"{name}.csv", "id,created_at,score", f"1,2024-01-01 {time},0.5"),
        )
    assert len(stored(home)) == 2


def test_equal_rows_without_ids_stay_as_many_posts(home, tmp_path):
    file = written(tmp_path / "a.csv", "date,label", *["2024-01-01,positive"] * 500)
    assert [ingest(home, file).stored for _ in range(2)] == [500, 0]
    assert stored(home)["id"].n_unique() == 500


def test_a_bad_row_is_listed_once_and_the_good_ones_load(home, tmp_path):
    lines = ("id,created_at,text", "1,2024-01-01,good", "2,not a date,bad", "3,2024-01-02,fine")
    file = written(tmp_path / "a.csv", *lines)
    assert [ingest(home, file).rejected for _ in range(2)] == [1, 1]
    ((source, line, raw),) = stored(home, "select source, line, raw from rejected_rows").rows()
    assert (source, line, "not a date" in raw, len(stored(home))) == ("a.csv", 3, True, 2)


def test_an_unreadable_file_leaves_the_home_as_it_was(home, tmp_path):
    ingest(home, saved(simulated(1), tmp_path / "first.csv"))
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    (tmp_path / "z.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(InputError, match=r"z\.parquet"):
        ingest(home, saved(simulated(2), tmp_path / "good.csv"), tmp_path / "z.parquet")
    assert before == {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def test_a_topic_keeps_one_source_of_sentiment(home, tmp_path):
    ingest(home, saved(simulated(1, text=True), tmp_path / "text.csv"))
    later = simulated(2).with_columns(text=pl.lit("good"))
    with pytest.raises(InputError, match=r"score column.*the text, by vader.*--from-text"):
        ingest(home, saved(later, tmp_path / "scores.csv"))
    assert ingest(home, tmp_path / "scores.csv", from_text=True).stored == 30
    assert stored(home)["scorer"].unique().to_list() == ["vader"]


def test_text_that_cannot_be_read_is_null_and_counted(home, tmp_path, caplog):
    lines = (
        "id,created_at,text",
        "1,2024-01-01,今天天气很好",
        "2,2024-01-01,",
        "3,2024-01-01,good",
    )
    with caplog.at_level(logging.WARNING):
        ingest(home, written(tmp_path / "a.csv", *lines))
    assert stored(home)["sentiment"].is_null().to_list() == [True, True, False]
    assert "1 posts have no text" in caplog.text and "has text that vader" in caplog.text


def test_days_follow_the_homes_zone_through_23_and_25_hours(home, tmp_path):
    configure(home, 'timezone = "Pacific/Auckland"')
    hours = pl.datetime_range(
        pl.datetime(2024, 4, 1), pl.datetime(2024, 10, 5), "1h", time_zone="UTC", eager=True
    )
    ingest(home, saved(pl.DataFrame({"created_at": hours, "score": -0.5}), tmp_path / "a.parquet"))
    odd = "select day::varchar, count(*) as n from posts group by 1 having n in (23, 25) order by 1"
    assert stored(home, odd).rows() == [("2024-04-07", 25), ("2024-09-29", 23)]


def test_a_new_zone_is_refused_until_rescore(home, tmp_path):
    file = saved(simulated(1), tmp_path / "a.csv")
    ingest(home, file)
    configure(home, 'timezone = "Asia/Tokyo"')
    with pytest.raises(SettingsError, match="ghvae rescore"):
        ingest(home, file)


def test_the_limit_on_topics_holds_across_runs(home, tmp_path):
    configure(home, "max_topics = 2")
    ingest(home, saved(simulated(1, "ab"), tmp_path / "a.csv"))
    with pytest.raises(InputError, match="max_topics"):
        ingest(home, saved(simulated(1, "c"), tmp_path / "b.csv"))


@pytest.mark.parametrize(
    ("name", "options", "records", "posts"),
    [
        ("airline_tweets.csv", {}, 14_640, 14_485),
        ("airline_tweets_from_excel.csv", {}, 14_640, 14_485),
        ("duolingo_reddit.csv", {}, 3_635, 3_635),
        ("market_scores.parquet", {}, 261_786, 261_786),
        ("weibo.csv", {"year": 2020}, 10_000, 10_000),
    ],
)
def test_real_files_are_accounted_for(home, name, options, records, posts):
    counts = ingest(home, real_data(name), **options)
    assert (counts.records, counts.stored, len(stored(home))) == (records, posts, posts)


def test_spellings_of_a_topic_are_one_within_a_command_and_after_it(home, tmp_path):
    files = [
        written(tmp_path / f"{n}.csv", "date,topic,label", f"2024-01-0{n},{name},positive")
        for n, name in enumerate(("Acme", "ACME", "acme"), 1)
    ]
    for some in (files[:2], files[2:]):
        ingest(home, *some)
    assert stored(home, "select topic, count(*) from posts group by 1").rows() == [("Acme", 3)]


def test_a_spreadsheet_s_copy_of_a_real_file_repeats_it(home):
    ingest(home, real_data("airline_tweets.csv"))
    copy = real_data("airline_tweets_from_excel.csv")
    assert ingest(home, copy).stored < 14_485 / 100
