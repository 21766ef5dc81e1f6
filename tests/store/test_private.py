import stat

import pytest

from ghvae.errors import HomeError
from ghvae.store.private import private_files, secret
from tests.pipeline import run_steps, saved, simulated


def open_to_others(home):
    return [path for path in (home, *home.rglob("*")) if path.lstat().st_mode & 0o077]


def test_a_new_home_and_all_that_a_run_writes_are_the_owners_alone(tmp_path, ghvae):
    ghvae("init", "--home", home := tmp_path / "home")
    assert open_to_others(home) == []
    made = (home / "secret").read_text().strip()
    run_steps(home, saved(simulated(2), tmp_path / "a.csv"))
    ghvae("status", "--home", home, status=1)
    assert open_to_others(home) == []
    assert secret(home) == made != secret(tmp_path / "other") and len(made) >= 32


def test_an_open_home_is_closed_but_not_what_it_links_to(tmp_path):
    (home := tmp_path / "home").mkdir(0o755)
    for path in (home / "ghvae.toml", tmp_path / "outside"):
        path.touch(0o644)
    (home / "link").symlink_to(tmp_path / "outside")
    secret(home)
    assert open_to_others(home) == [home / "link"]
    assert stat.S_IMODE((tmp_path / "outside").stat().st_mode) == 0o644


def test_files_stay_private_until_the_last_of_two_overlapping_writers_has_left(tmp_path):
    (tmp_path / "before").touch()
    first, second = private_files(), private_files()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    (tmp_path / "within").touch()
    second.__exit__(None, None, None)
    (tmp_path / "after").touch()
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert modes["within"] == 0o600 and modes["after"] == modes["before"]


def test_a_folder_that_all_users_share_is_refused_as_it_is(tmp_path):
    tmp_path.chmod(0o1777)
    with pytest.raises(HomeError, match="shared by all users"):
        secret(tmp_path)
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o1777


@pytest.mark.parametrize("content", [b"", b"\n", b"\xe1bc"])
def test_an_empty_or_damaged_secret_is_never_used(tmp_path, content):
    (tmp_path / "secret").write_bytes(content)
    with pytest.raises(HomeError, match="secret is damaged"):
        secret(tmp_path)
