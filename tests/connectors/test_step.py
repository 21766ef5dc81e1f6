import os
import zipfile

import pytest

from tests.pipeline import between, configure, query, run_steps, saved, simulated, value

FOLDERS = """
[[sources]]
name = "gone"
path = "missing"

[[sources]]
name = "drop"
path = "inbox"
"""


def dropped(posts, path):
    os.utime(saved(posts, path), (0, 0))  # a file of a moment ago is first left to settle


@pytest.fixture
def home(tmp_path):
    configure(tmp_path, FOLDERS)
    return tmp_path


def test_a_failing_source_or_file_does_not_stop_the_others(home):
    posts = simulated(3)
    for at, name in enumerate("acd"):
        dropped(between(posts, at, at), home / "inbox" / f"{name}.csv")
    (home / "inbox" / "b.csv").write_text("what,ever\n1,2\n")
    run = run_steps(home)
    assert (run.total.stored, len(run.source_errors)) == (90, 2)
    errors = dict(query(home, "select source, last_error from sources").rows())
    assert "does not exist" in errors["gone"] and "b.csv" in errors["drop"]
    assert value(home, "select outcome from runs") == "partial"


def test_each_bad_file_is_named_with_the_key_that_fixes_it(tmp_path):
    configure(tmp_path, '[[sources]]\npath = "inbox"\n')
    (tmp_path / "inbox" / "late").mkdir(parents=True)
    for number in range(6):
        path = tmp_path / "inbox" / "late" / f"{number}.csv"
        path.write_text(f"created_at,text\n03/04/2024,I love number {number}\n")
        os.utime(path, (0, 0))
    errors = run_steps(tmp_path).source_errors
    assert len(errors) == 6
    for number, error in enumerate(errors):
        assert f"inbox/late/{number}.csv" in error
        assert '`date_format = "%d/%m/%Y"`' in error and "ghvae.toml" in error
        assert "--date" not in error
    configure(tmp_path, '[[sources]]\npath = "inbox"\ndate_format = "%d/%m/%Y"\n')
    run = run_steps(tmp_path)
    assert (run.total.stored, run.source_errors) == (6, [])


def test_the_cursor_passes_a_file_once_and_a_mended_source_is_well_again(home):
    dropped(simulated(1), home / "inbox" / "a.csv")
    run_steps(home)
    (home / "missing").mkdir()
    run = run_steps(home)
    assert (run.total.records, run.source_errors) == (0, [])
    sources = query(home, "from sources order by source")
    assert sources["last_error"].to_list() == [None, None]
    assert sources["last_post_at"].is_null().to_list() == [False, True]


def test_a_zip_is_read_once_and_any_other_file_is_named(home, ghvae):
    (home / "missing").mkdir()
    (home / "inbox").mkdir()
    with zipfile.ZipFile(home / "inbox" / "march.zip", "w") as archive:
        archive.writestr("reviews/a.csv", simulated(1).write_csv())
    os.utime(home / "inbox" / "march.zip", (0, 0))
    (home / "inbox" / "reviews.pdf").write_text("%PDF")
    run = run_steps(home)
    assert run.total.stored == 30 and "reviews.pdf" in " ".join(run.notes)
    assert run_steps(home).total.records == 0
    assert "reviews.pdf" in ghvae("status", "--home", home, status=1).stdout
