import sqlite3
from contextlib import closing

from ghvae.migration import servers


def test_no_text_stays_in_prefects_files(prefect_server, tmp_path):
    (folder := tmp_path / "prefect").mkdir()
    (folder / "storage").mkdir()
    (folder / "storage/error").write_text("zebrafinch")
    with (
        closing(sqlite3.connect(f"{prefect_server['PREFECT_HOME']}/prefect.db")) as real,
        closing(sqlite3.connect(folder / "prefect.db")) as db,
    ):
        real.backup(db)
        db.executescript("""
            insert into flow (name) values ('kept');
            insert into log (name, level, message, timestamp) values ('a', 30, 'zebrafinch', 0);
            insert into artifact (data) values ('"zebrafinch"');
            insert into flow_run_state (type, name, message, flow_run_id)
            values ('FAILED', 'Failed', 'zebrafinch', 'a');
        """)
        servers.clear_prefect(tmp_path)
        assert ("kept",) in db.execute("select name from flow").fetchall()
        assert not [path for path in folder.iterdir() if b"zebrafinch" in path.read_bytes()]


def test_registered_models_no_longer_ask_for_our_name(tmp_path):
    (model := tmp_path / "mlartifacts/models/m-1").mkdir(parents=True)
    (model / "requirements.txt").write_text("ghvae==0.1.0\nmlflow==3.18.2")
    (model / "conda.yaml").write_text("- pip:\n  - ghvae==0.1.0\n  - mlflow==3.18.2\n")
    servers.drop_our_requirement(tmp_path)
    assert (model / "requirements.txt").read_text() == "mlflow==3.18.2"
    assert (model / "conda.yaml").read_text() == "- pip:\n  - mlflow==3.18.2\n"
