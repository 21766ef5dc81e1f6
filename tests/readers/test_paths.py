import gzip
import io
import zipfile

import polars as pl
import pytest

from ghvae.errors import InputError
from ghvae.readers.paths import expand, find, on_disk
from tests.readers.reading import read

POSTS = ["a [1].csv", "b.JSONL.gz", "sub/c.parquet"]
OTHERS = [".a.csv", "~$a.xlsx", "d.csv.part", "README.txt", "logo.png", ".git/e.json", "_SUCCESS"]
HOME = ["home/manifest.json", "home/.lock", "home/posts/f.parquet"]


@pytest.fixture
def folder(tmp_path):
    for name in POSTS + OTHERS + HOME:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def test_a_folder_gives_its_files_of_posts_in_order(folder):
    assert expand([str(folder)]) == [folder / name for name in POSTS]


def test_a_file_that_is_named_is_read_once_whatever_its_name(folder):
    named = [folder / "logo.png", folder / POSTS[0]]
    assert expand([*map(str, named), f"{folder}/*.csv"]) == named


def test_a_glob_does_not_reach_into_a_home(folder):
    assert expand([f"{folder}/**/*.parquet"]) == [folder / POSTS[2]]


@pytest.mark.parametrize(
    ("name", "cause"), [("gone.csv", "does not exist"), ("*.tsv", "no file"), ("empty", "no file")]
)
def test_nothing_found_is_an_error(folder, name, cause):
    (folder / "empty").mkdir()
    with pytest.raises(InputError, match=cause):
        expand([str(folder / name)])


def test_the_files_that_a_folder_passes_over_are_listed(folder):
    assert find(str(folder)).passed_over == [folder / "README.txt", folder / "logo.png"]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_zip_is_read_like_a_folder(tmp_path):
    frame, parquet, book = pl.DataFrame({"date": ["2024-03-01"], "text": "Café"}), *buffers(2)
    frame.write_parquet(parquet), frame.write_excel(book)
    exports = {
        **{
            "a.csv": frame.write_csv(),
            "b/c.gz": gzip.compress(frame.write_ndjson().encode()),
        },
        **{"d.parquet": parquet.getvalue(), "../e.xlsx": book.getvalue()},
    }
    archive = zipped(tmp_path / "all.zip", exports | {"__MACOSX/._a.csv": "", "inner.zip": ""})
    for written in (archive, tmp_path):
        files, passed_over = find(str(written))
        assert [read(file)["text"] for file in files] == [["Café"]] * 4
        assert {on_disk(file) for file in files} == {archive}
        assert passed_over == [archive / "inner.zip"]
    assert list(tmp_path.iterdir()) == [archive]


def buffers(n):
    return [io.BytesIO() for _ in range(n)]


def test_a_zip_that_cannot_be_read_says_why_and_holds_up_no_other_file(tmp_path, monkeypatch):
    monkeypatch.setattr("ghvae.readers.paths.FREELY_UNPACKED_BYTES", 1_000)
    zipped(tmp_path / "a.zip", {"a.csv": "date,score\n" + "2024-03-01,1\n" * 50_000})
    (tmp_path / "b.zip").write_bytes((tmp_path / "a.zip").read_bytes()[:-30])
    (tmp_path / "c.csv").touch()
    packed, cut, other = expand([str(tmp_path)])
    assert other == tmp_path / "c.csv"
    for file, cause in ((packed, "100 times its size"), (cut, "cut off")):
        with pytest.raises(InputError, match=cause):
            read(file)
