import os
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest

from ghvae.ingest.files import Demo
from ghvae.store.home import Home
from tests.pipeline import configure, run_steps, saved, simulated


def test_a_dry_run_shows_the_reading_and_writes_nothing(tmp_path, ghvae):
    (file := tmp_path / "a.csv").write_text("Datum;Stars\n31.01.2024;5\n01.02.2024;1\nsoon;3\n")
    flags = ("--time-column", "Datum", "--score-column", "Stars", "--score-range", 1, 5)
    out = ghvae("run", file, "--dry-run", "--home", tmp_path / "home", *flags).stdout
    assert "time: Datum" in out and "2024-02-01" in out and "soon" in out
    assert list(tmp_path.iterdir()) == [file]


def test_a_zip_is_read_and_what_it_passes_over_is_named(tmp_path, ghvae):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("a.csv", "date,stars\n2024-01-31,5\n")
        archive.writestr("b.pdf", "")
    result = ghvae("run", tmp_path / "all.zip", "--dry-run", "--home", tmp_path / "home")
    assert "sentiment: stars" in result.stdout
    assert "Not read, for their suffix: b.pdf." in result.stderr


def test_text_outside_ascii_is_taken_and_printed_under_the_c_locale(tmp_path):
    (file := tmp_path / "café.csv").write_text("date,stars,text\n2024-01-31,5,好 😡\n")
    arguments = ["run", file, "--dry-run", "--topic", "Café", "--home", tmp_path / "home"]
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    out = subprocess.check_output([sys.executable, "-m", "ghvae", *arguments], env=ascii_only)
    assert "topic: (Café)" in out.decode()
    assert "好 😡" in out.decode()


def test_a_dry_run_shows_what_an_exclusion_would_take(tmp_path, ghvae):
    configure(tmp_path, '[[exclude]]\nname = "drops"\nwords = ["airdrop"]')
    (file := tmp_path / "a.csv").write_text("date,text\n2024-01-01,an airdrop\n2024-01-02,fine\n")
    assert "drops" in ghvae("run", file, "--dry-run", "--home", tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "There is nothing to read"),
        (("missing.csv",), "missing.csv"),
        (("--topic", "a"), "--topic is about the files"),
        (("a.csv", "--timezone", "Mars"), "Unknown timezone"),
        (("a.csv", "--scorer", "magic"), "magic"),
        (("a.csv", "--false-alarm-rate", "7"), "false_alarm_rate"),
        (("a.csv", "--home", "s3://bucket/home"), "cannot be at a s3://"),
        (("a.csv", "--text-column", "nope"), "nope"),
    ],
)
def test_a_mistake_is_named_before_a_home_is_made(tmp_path, ghvae, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    saved(simulated(1), tmp_path / "a.csv")
    assert message in ghvae("run", *arguments, status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_windows_is_refused_by_name(ghvae, monkeypatch):
    monkeypatch.setattr("ghvae.cli.main.os", SimpleNamespace(name="nt"))
    assert "On Windows, use WSL" in ghvae("status", status=1).stderr


def test_the_demo_keeps_out_of_a_real_home(tmp_path, ghvae):
    configure(tmp_path / "watching", '[[sources]]\npath = "inbox"')
    run_steps(tmp_path / "filled", saved(simulated(1), tmp_path / "a.csv"))
    for home in ("watching", "filled"):
        assert "your own posts" in ghvae("demo", "--home", tmp_path / home, status=1).stderr


def test_real_posts_in_the_demos_home_are_not_called_simulated(tmp_path, caplog):
    with Home(tmp_path).writing() as db:
        db.save(Demo(simulated="2024-01-01"))
    run_steps(tmp_path, saved(simulated(1), tmp_path / "mine.csv"), report=True)
    assert "simulated posts too" in caplog.text
    assert "topics are not real" in (tmp_path / "report.html").read_text()
