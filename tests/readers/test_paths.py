import pytest

from ghvae.errors import InputError
from ghvae.readers.paths import expand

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
