import os
import shutil
from pathlib import Path

import polars as pl
import pytest

from tests.ingest.loading import ingest, stored, undo, written
from tests.pipeline import between, results, run_steps, saved, simulated, value

TABLES = (
    *("posts", "segments", "topics", "rejected_rows", "imports"),
    *("drift_scores", "drift_hours", "drift_events", "drift_evidence"),
)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """A home with a right file and a wrong one, which overlap, and its tables before the wrong."""
    folder = tmp_path_factory.mktemp("undo")
    posts = simulated(30, "ab")
    run_steps(folder / "home", saved(posts, folder / "right.csv"))
    before = results(folder / "home", TABLES)
    sour = simulated(36, "ac", shifts=dict.fromkeys(range(36), -0.9), per_day=41, seed=1)
    wrong = pl.concat(
        [between(posts, 3, 4), between(sour, 24, 35).with_columns(pl.col("id") + "w")]
    )
    with saved(wrong, folder / "wrong.csv").open("a") as file:
        file.write("bad,no date,a,someone,0.5\n")
    run_steps(folder / "home", folder / "wrong.csv")
    assert value(folder / "home", "select count(*) from drift_events") > 0
    return folder, before


@pytest.fixture
def home(loaded, tmp_path):
    return shutil.copytree(loaded[0] / "home", tmp_path / "home")


def state(home):
    return [stored(home, f"select count(*) from {table}").item() for table in TABLES]


def test_a_wrong_file_is_taken_back_in_one_commit(loaded, home, tmp_path, ghvae, monkeypatch):
    folder, before = loaded
    with_wrong, replace, left_by_kills = state(home), os.replace, []

    def replace_and_copy(draft, target):
        """What a kill just after this would leave."""
        replace(draft, target)
        if Path(target).name == "manifest.json":
            left_by_kills.append(shutil.copytree(home, tmp_path / str(len(left_by_kills))))

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_and_copy)
        assert "Posts removed: 984" in ghvae("undo", 2, "--home", home).stdout
    assert results(home, TABLES) == before
    after = state(home)
    assert left_by_kills and all(state(left) in (with_wrong, after) for left in left_by_kills)
    assert ingest(home, folder / "wrong.csv").stored == 984


def test_a_dry_run_and_an_unknown_id_change_nothing(home, ghvae):
    before = (home / "manifest.json").read_bytes()
    shown = ghvae("undo", 1, "--home", home, "--dry-run").stdout
    assert "removed: 1,680" in shown and "also brought them: 120" in shown and "a, b" in shown
    for given in ("7", "data/wrnog.csv"):
        assert "nearest is 2, of wrong.csv" in ghvae("undo", given, "--home", home, status=1).stderr
    assert (home / "manifest.json").read_bytes() == before


def test_posts_stay_until_the_last_copy_of_their_file_is_taken_back(tmp_path):
    home = tmp_path / "home"
    for name in "abc":
        ingest(home, saved(simulated(1), tmp_path / f"{name}.csv"))
    for import_id, left in ((1, [("b.csv", 30)]), (2, [("c.csv", 30)]), (3, [])):
        undo(home, import_id)
        assert stored(home, "select source, count(*) from posts group by 1").rows() == left


def test_a_score_is_filled_in_corrected_and_each_step_taken_back(tmp_path):
    home, seen = tmp_path / "home", []
    for number, score in enumerate(("", -0.9, 0.4)):
        lines = ("id,created_at,score", f"1,2024-01-01 10:00,{score}", "2,2024-01-02 10:00,-0.5")
        ingest(home, written(tmp_path / f"{number}.csv", *lines), replace=number == 2)
        seen.append(stored(home))
    assert [posts["sentiment"][0] for posts in seen] == [None, -0.9, 0.4]
    for import_id in (3, 2):
        undo(home, import_id)
        assert stored(home).equals(seen[import_id - 2])
