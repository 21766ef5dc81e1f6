"""What is erased is in no file of the home, whichever command erased it."""

import shutil
import tarfile
from datetime import UTC, datetime

import pytest

from ghvae.store.catalog import TABLES
from tests.ingest.loading import ingest, stored
from tests.ingest.marker import BY_AUTHORS, DAYS, MARKER, traces, write_files
from tests.pipeline import query, run_steps, value
from tests.serving import run_flow

BY_DAY = ("forget", "--text-before", datetime.now(UTC).date())


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    run_steps(folder / "home", *write_files(folder, "a"), report=True)
    found = {path.split("/")[-2] if "/" in path else path for path in traces(folder / "home")}
    expected = {"posts", "rejected_rows", "drift_evidence", "export"}
    assert found >= expected | {"warehouse.duckdb", "report.html"}
    return folder


@pytest.fixture
def home(loaded, tmp_path):
    return shutil.copytree(loaded, tmp_path, dirs_exist_ok=True) / "home"


@pytest.mark.parametrize(
    "words", [BY_DAY, ("undo", 2), ("topics", "drop", "a")], ids=lambda words: words[0]
)
def test_no_file_holds_what_was_erased_and_other_copies_are_named(home, tmp_path, ghvae, words):
    ghvae("report", "--home", home, "--output", tmp_path / "sent.html")
    assert f"outside the home: {tmp_path / 'sent.html'}" in ghvae(*words, "--home", home).stdout
    assert (traces(home, MARKER) if words == BY_DAY else traces(home)) == []  # by day, authors stay


@pytest.mark.slow
def test_themes_and_vectors_go_with_their_posts_text(encoder, tmp_path, ghvae):
    home = tmp_path / "home"
    run_steps(home, *write_files(tmp_path, "a"))
    assert MARKER in str(query(home, "select title from themes").rows()).lower()
    ghvae(*BY_DAY, "--home", home)
    assert traces(home, MARKER) == []
    blobs = [(t.name, c.name) for t in TABLES.values() for c in t.columns if c.type == "BLOB"]
    sizes = [stored(home, f"select max(octet_length({c})) from {t}").item() for t, c in blobs]
    assert blobs and not any(sizes)


def test_a_served_home_holds_no_trace_in_prefect_mlflow_or_its_logs(served, tmp_path, ghvae):
    files, home = (
        [shutil.move(f, served.inbox) for f in write_files(tmp_path, "marked")],
        served.home,
    )
    assert run_flow(served.api, "daily")["type"] == "COMPLETED"
    for file in files:
        shutil.move(file, tmp_path)
    assert value(home.path, f"select count(*) from drift_evidence where item like '%{MARKER}%'")
    assert "Erased 40 posts" in ghvae("forget", "--home", home.path, *BY_AUTHORS).stdout
    assert traces(home.path) == [] and MARKER not in served.log.read_text()
    ghvae("topics", "drop", "marked", "--home", home.path)


def test_a_restore_erases_again_though_the_home_is_lost(home, tmp_path, ghvae):
    backup, restored = tmp_path / "backup.tar.gz", tmp_path / "restored"
    ghvae("sql", "--home", home, "select 1")  # the copy of the fixture learns its path
    ghvae("backup", backup, "--home", home)
    assert str(backup) in ghvae("forget", "--home", home, *BY_AUTHORS).stdout
    assert traces(home) == []
    shutil.rmtree(home)

    erasures = (tmp_path / "backup.tar.gz.erasures").rename(tmp_path / "moved")
    assert "--erasures" in ghvae("restore", backup, "--home", restored, status=1).stderr
    assert not restored.exists()
    erasures.rename(tmp_path / "backup.tar.gz.erasures")
    assert "erased again: 40" in ghvae("restore", backup, "--home", restored).stdout
    assert value(restored, "select count(*) from posts") == DAYS * 12

    # Nor do they return with their file, whose bad row has changed.
    file = tmp_path / "marked.csv"
    file.write_text(file.read_text().replace("is gone", "is lost"))
    assert ingest(restored, file).skipped == {"forgotten": 40}
    assert traces(restored) == []


def test_any_archive_of_a_home_is_restored_with_the_erasures_of_that_home(home, tmp_path, ghvae):
    backup, restored = tmp_path / "backup.tgz", tmp_path / "restored"
    with tarfile.open(backup, "w:gz", compresslevel=1) as archive:
        archive.add(home, ".")
    ghvae(*BY_DAY, "--home", home)
    (home / "manifest.json").write_text("damaged")
    assert "is not empty" in ghvae("restore", backup, "--home", home, status=1).stderr
    ghvae("restore", backup, "--home", restored, "--erasures", home)
    assert traces(restored, MARKER) == []
    assert value(restored, "select count(sentiment) from posts") == DAYS * 12 + 40

    backup.write_bytes(backup.read_bytes()[:5_000])
    refusal = ghvae("restore", backup, "--home", tmp_path / "other", status=1).stderr
    assert "cannot be unpacked" in refusal
