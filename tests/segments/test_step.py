from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from ghvae import sql
from ghvae.errors import CheckError
from ghvae.flows.runs import running
from ghvae.ingest.files import ingest_paths
from ghvae.readers.options import ReadOptions
from ghvae.segments.step import build_tables, check_parameters
from ghvae.store.home import Home
from ghvae.store.session import Session
from tests.exclusions.spam import RULE
from tests.pipeline import between, configure, day, query, run_steps, saved, simulated, value
from tests.segments.homes import load, rows


def test_segments_hold_the_sums_of_their_posts(tmp_path):
    posts = simulated(2, "ab")
    run_steps(tmp_path, saved(posts, tmp_path / "a.csv"))
    score = pl.col("score")
    sums = posts.group_by("topic", day=pl.col("created_at").dt.date()).agg(
        score.sum(), cross=(score * score.abs()).sum()
    )
    built = query(tmp_path, "from segments").join(sums, on=["topic", "day"])
    assert built["n_posts"].to_list() == [30] * 4
    assert built["sum_polarity"].to_list() == pytest.approx(built["score"].to_list())
    assert built["sum_cross"].to_list() == pytest.approx(built["cross"].to_list())


def test_a_window_is_the_usable_days_among_the_28_before(tmp_path):
    posts = simulated(35)
    thin = pl.concat([between(posts, 0, 9), between(posts, 11, 11)[:4], between(posts, 12, 34)])
    run_steps(tmp_path, saved(thin, tmp_path / "a.csv"))
    members = value(tmp_path, f"select members from windows where day = '{day(34)}'").to_list()
    assert members == [day(at) for at in range(6, 34) if at != 10]
    sparse = query(tmp_path, "select day, n_posts from drift_scores where status = 'sparse'")
    assert sparse.rows() == [(day(10), 0)]
    pooled = query(tmp_path, "select day, pooled_days from drift_scores where len(pooled_days) > 0")
    assert pooled.rows() == [(day(11), [day(9), day(11)])]


def test_a_topic_that_falls_silent_gets_sparse_rows(tmp_path):
    load(tmp_path, simulated(3), score=True)
    load(tmp_path, simulated(5, "b"), score=True)
    statuses = rows(tmp_path, "select status from drift_scores where topic = 'a' order by day")
    assert statuses == [("warming_up",)] * 3 + [("sparse",)] * 2


def test_a_day_is_scored_only_once_it_has_ended(tmp_path):
    now = datetime.now(UTC)
    posts = pl.DataFrame({"created_at": [now - timedelta(2), now], "score": -0.5})
    run = run_steps(tmp_path, saved(posts, tmp_path / "a.parquet"))
    assert value(tmp_path, "select max(day) from drift_scores") == run.today - timedelta(1)
    assert value(tmp_path, "select count(*) from segments") == 2


def test_a_bad_build_is_not_published(tmp_path):
    run_steps(tmp_path, saved(simulated(3), tmp_path / "a.csv"))
    with Home(tmp_path).writing() as db:
        db.append("segments", "from segments order by day limit 1")
    with pytest.raises(CheckError, match=r"segments_are_unique.*ghvae rescore"):
        run_steps(tmp_path, saved(between(simulated(4), 3, 3), tmp_path / "b.csv"))
    assert value(tmp_path, "select count(*) from posts") == 90


GOOD_SEGMENT = {
    **{"topic": "a", "day": day(0), "n_posts": 2, "n_scored": 2, "sum_polarity": 1.0},
    **{"sum_intensity": 1.0, "sum_polarity_sq": 0.5, "sum_intensity_sq": 0.5},
}
GOOD_WINDOW = {"topic": "a", "day": day(1), "first_day": day(0), "last_day": day(0)}


@pytest.mark.parametrize(
    ("broken", "segments", "windows"),
    [
        (None, [{}], [{}]),
        ("segment_sums_are_possible", [{"sum_polarity": 1.5}], [{}]),
        (
            "segments_are_unique",
            [
                {},
                {
                    "n_posts": 0,
                    "n_scored": 0,
                    "sum_polarity_sq": 0.0,
                    "sum_intensity_sq": 0.0,
                    "sum_polarity": 0.0,
                },
            ],
            [{}],
        ),
        ("segments_hold_every_post", [{"n_posts": 3}], [{}]),
        ("windows_are_consecutive", [{}], [{}, {"day": day(3)}]),
        ("windows_look_back", [{}], [{"last_day": day(1)}]),
    ],
)
def test_each_check_finds_its_fault_alone(broken, segments, windows):
    segments = pl.DataFrame([GOOD_SEGMENT | change for change in segments])
    tables = {
        "day_posts": pl.DataFrame({"id": [1, 2]}),
        "day_segments": segments,
        "recent_segments": segments,
        "recent_windows": pl.DataFrame([GOOD_WINDOW | change for change in windows]),
    }
    failed = [
        name
        for name, check in sql.checks().items()
        if Session().rows(check, check_parameters(check), **tables)
    ]
    assert failed == ([broken] if broken else [])


def test_a_build_with_nothing_new_runs_no_query_and_commits_nothing(tmp_path, monkeypatch):
    configure(tmp_path, f"{RULE}[[known_days]]\nfirst_day = {day(1)}")
    noon = datetime(2024, 1, 3, 12, tzinfo=UTC)
    load(tmp_path, simulated(3), now=noon)
    manifest = (tmp_path / "manifest.json").read_bytes()
    monkeypatch.delattr(Session, "_prepared")
    load(tmp_path, now=noon + timedelta(hours=1))
    assert (tmp_path / "manifest.json").read_bytes() == manifest


def test_a_days_build_opens_no_file_from_before_its_window(tmp_path):
    posts = simulated(100, per_day=6)
    load(tmp_path, between(posts, 0, 49))
    history = [
        path
        for table in ("posts", "segments", "windows")
        for path in tmp_path.glob(f"parquet/{table}/*")
    ]
    load(tmp_path, between(posts, 50, 98))
    with running(tmp_path, "build") as run:
        ingest_paths(run, [str(saved(between(posts, 99, 99), tmp_path / "a.csv"))], ReadOptions())
        for path in history:
            path.unlink(missing_ok=True)
        build_tables(run)
        with run.home.reading() as db:
            assert db.value("select built_through from topics") == day(99)
