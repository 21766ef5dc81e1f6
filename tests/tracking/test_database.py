import sqlite3
from contextlib import closing

import pytest

from ghvae.errors import TrackingError
from ghvae.tracking.database import own_uri
from ghvae.tracking.registry import Registry
from tests.tracking.older import database_of_older_mlflow, revision


def test_the_database_of_an_older_mlflow_is_upgraded_after_a_copy(tmp_path):
    older = database_of_older_mlflow(own_uri(tmp_path / "mlflow.db"))
    assert Registry(tmp_path).client.get_registered_model("earlier").name == "earlier"
    assert revision(own_uri(tmp_path / "mlflow.db.before-upgrade")) == older


def test_that_of_a_newer_one_is_refused_untouched(tracked_home):
    database = tracked_home / "mlflow.db"
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("update alembic_version set version_num = 'to-come'")
    before = database.read_bytes()
    with pytest.raises(TrackingError, match="Upgrade MLflow"):
        Registry(tracked_home)
    assert database.read_bytes() == before
