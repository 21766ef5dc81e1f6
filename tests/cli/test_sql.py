import csv
import io
import json
import os
import pty
import shutil
import subprocess
import sys

import polars as pl
import pytest

from tests.pipeline import run_steps, saved, simulated

TEXTS = ['=HYPERLINK("x")', "+1 good", "-bad", "@you", "a\x1b[2Jb\r=1", "'; drop table posts; --"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("sql")
    posts = simulated(2, per_day=3).with_columns(text=pl.Series(TEXTS), score=-0.5)
    run_steps(home, saved(posts, home / "posts.parquet"))
    return home


def test_json_is_an_array_of_objects(home, ghvae):
    def rows(query):
        return json.loads(ghvae("sql", "--home", home, "--format", "json", query).stdout)

    assert [row["text"] for row in rows("from posts order by id")] == TEXTS
    assert rows("from posts where false") == []
    assert rows("select min(day) as a, 'nan'::double as b, 1.5 as c, 2 as a from posts") == [
        {"a": "2024-01-01", "b": None, "c": 1.5, "a_3": 2}
    ]


def test_csv_keeps_text_from_running_and_numbers_as_numbers(home, ghvae):
    query = "select text, sentiment from posts order by id"
    out = ghvae("sql", "--home", home, "--format", "csv", query).stdout_bytes.decode()
    _, *rows = csv.reader(io.StringIO(out, newline=""))
    assert rows == [[f"'{text}" if at < 4 else text, "-0.5"] for at, text in enumerate(TEXTS)]


def test_a_table_does_not_steer_the_terminal(home, ghvae):
    out = ghvae("sql", "--home", home, "-- the text\nselect text from posts").stdout
    assert "a [2Jb" in out and len(out.splitlines()) == 2 + len(TEXTS)


@pytest.mark.parametrize(
    "query", ["delete from segments", "drop view posts", "create table t (a int)", "selec", ""]
)
def test_a_query_cannot_write_and_its_error_is_short(home, ghvae, query):
    assert ghvae("sql", "--home", home, query, status=1).stderr.startswith("Error: ")


def test_every_table_and_column_has_a_comment(home, ghvae):
    query = " union all ".join(
        f"select comment from duckdb_{kind}() where database_name = 'warehouse' and not internal"
        for kind in ("tables", "views", "columns")
    )
    rows = json.loads(ghvae("sql", "--home", home, "--format", "json", query).stdout)
    assert len(rows) > 100 and all(row["comment"] for row in rows)


def test_a_deleted_warehouse_and_a_moved_home_are_published_again(home, tmp_path, ghvae):
    copy = shutil.copytree(home, tmp_path / "copy")
    (copy / "warehouse.duckdb").unlink()
    assert ghvae("sql", "--home", copy, "select count(*) from posts").stdout.split()[-1] == "6"
    moved = copy.rename(tmp_path / "moved")
    assert ghvae("sql", "--home", moved, "select count(*) from posts").stdout.split()[-1] == "6"


def test_a_missing_home_is_named_and_not_made(tmp_path, ghvae):
    assert "no home at" in ghvae("sql", "--home", tmp_path / "no", "select 1", status=1).stderr
    assert not (tmp_path / "no").exists()


@pytest.mark.parametrize("command", [["--help"], ["sql", "from posts"], ["status"]])
def test_the_quick_commands_load_nothing_heavy(home, command):
    python = [sys.executable, "-X", "importtime", "-m", "ghvae"]
    log = subprocess.run(
        [*python, *command], env={"GHVAE_HOME": home}, capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in log.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"torch", "prefect", "mlflow", "polars", "pandas", "pyarrow", "numpy"}


def test_csv_does_not_steer_a_terminal_either(home):
    screen, terminal = pty.openpty()
    query = ["sql", "--home", home, "--format", "csv", "select text from posts"]
    subprocess.run([sys.executable, "-m", "ghvae", *query], stdout=terminal, check=True)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        out = shown.read(10_000)
    assert b"a [2Jb" in out and b"\x1b" not in out


def test_a_damaged_file_is_named_by_a_query_and_by_verify(home, tmp_path, ghvae):
    copy = shutil.copytree(home, tmp_path / "copy")
    verify = ("status", "--verify", "--home", copy)
    assert "Every file matches its checksum" in ghvae(*verify, status=1).stdout  # it is stale
    (part,) = copy.glob("parquet/posts/*.parquet")
    content = bytearray(part.read_bytes())
    content[20] ^= 1
    part.write_bytes(content)
    assert f"{part} is damaged" in ghvae(*verify, status=1).stderr
    assert str(part) in json.loads(ghvae(*verify, "--json", status=1).stdout)["problems"][0]
    part.write_bytes(content[:-20])
    assert f"{part} is damaged" in ghvae("sql", "--home", copy, "from posts", status=1).stderr
