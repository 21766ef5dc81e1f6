from pathlib import Path

import pytest

from ghvae.connectors import folder
from ghvae.connectors.poll import poll
from ghvae.connectors.settings import Source
from ghvae.errors import SourceError

CSV = "created_at,text\n2024-01-01,good\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "SETTLE_SECONDS", 0)
    (tmp_path / "home [1]" / "inbox").mkdir(parents=True)
    return tmp_path / "home [1]"


def read(home, cursor, path="inbox"):
    """Poll, move the cursor, and return each delivered file's text by its name."""
    found = {}
    for delivery in poll(Source(path=path), dict(cursor), home=home, scratch=home / "scratch"):
        if delivery.path:
            found[delivery.path.name] = delivery.path.read_text()
        cursor.update(delivery.cursor)
    for key in [key for key, mark in cursor.items() if mark is None]:
        del cursor[key]
    return found


def test_a_file_is_read_once_and_again_when_it_changes(home):
    cursor = {}
    assert read(home, cursor) == {}
    (home / "inbox/a.csv").write_text(CSV)
    assert read(home, cursor) == {"a.csv": CSV}
    assert read(home, cursor) == {}
    (home / "inbox/a.csv").write_text(CSV + "2024-01-02,bad\n")
    assert list(read(home, cursor)) == ["a.csv"]


def test_the_cursor_survives_a_move_and_forgets_deleted_files(home):
    cursor = {}
    (home / "inbox/a.csv").write_text(CSV)
    read(home, cursor)
    moved = home.rename(home.with_name("moved"))
    assert read(moved, cursor) == {}
    (moved / "inbox/a.csv").unlink()
    read(moved, cursor)
    assert cursor == {}


def test_a_glob_picks_its_files(home):
    assert read(home, {}, "inbox/*.csv") == {}
    for name in ("a.csv", "b.tsv"):
        (home / "inbox" / name).write_text(CSV)
    assert list(read(home, {}, "inbox/*.csv")) == ["a.csv"]


def test_empty_hidden_and_half_copied_files_wait(home):
    (home / "inbox/empty.csv").touch()
    for name in (".a.csv.Xy12", "a.csv.part", "a.csv.crdownload", "~$a.xlsx"):
        (home / "inbox" / name).write_text(CSV)
    assert read(home, {}) == {}


@pytest.mark.parametrize(
    ("name", "whole", "rest"),
    [
        ("log.jsonl", '{"text": "a"}\n', '{"text": "b'),
        ("log.csv", CSV, "2024-01-02,not ba"),
        ("log.csv", CSV, '2024-01-02,"one line\n'),
        ("export.json", None, '[{"text": "a"},\n'),
    ],
)
def test_a_file_being_written_gives_only_its_whole_records(home, name, whole, rest):
    cursor = {}
    with (home / "inbox" / name).open("w") as file:
        print(whole or "", rest, sep="", end="", file=file, flush=True)
        assert read(home, cursor).get(name) == whole
    assert read(home, cursor) == {name: (whole or "") + rest}


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("nowhere", "does not exist"),
        ("nowhere/*.csv", "exist"),
        (".", "home itself"),
        ("**/*.parquet", "home itself"),
    ],
)
def test_a_wrong_path_is_named(home, path, cause):
    with pytest.raises(SourceError, match=cause):
        read(home, {}, path)


def test_a_folder_that_cannot_be_listed_is_not_taken_for_empty(home, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied", str(path))

    monkeypatch.setattr(Path, "iterdir", refuse)  # permissions would not stop root
    with pytest.raises(SourceError, match="Permission denied"):
        read(home, {})
