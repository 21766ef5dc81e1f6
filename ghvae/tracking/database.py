"""MLflow's database: made whole or not at all, upgraded after a copy, and moved with its home."""

import errno
import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from ghvae.errors import GhvaeError, TrackingError, without_secrets
from ghvae.store.private import private_files

log = logging.getLogger(__name__)

_REVISION = "select version_num from alembic_version"
# Where MLflow's own database spells out the absolute path of an artifact.
_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
    ("model_versions", "source"),
)


@contextmanager
def reachable() -> Iterator[None]:
    """MLflow fails in the exceptions of whatever database or transport is behind it."""
    try:
        yield
    except GhvaeError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        cause = without_secrets(str(error).strip().partition("\n")[0])[:300]
        advice = "Check MLFLOW_TRACKING_URI."
        if not os.environ.get("MLFLOW_TRACKING_URI"):
            advice = "If mlflow.db is damaged, delete it: the next run registers the models again."
        raise TrackingError(f"MLflow failed ({cause}). {advice}") from error


def own_uri(database: Path) -> str:
    return f"sqlite:///{quote(str(database))}"


def prepare_store(home: Path) -> None:
    """Make the home's mlflow.db, or bring it to the schema of the installed MLflow.

    Both happen in a draft, since a kill would leave MLflow's migrations half done.
    """
    if os.environ.get("MLFLOW_TRACKING_URI"):
        return
    database, draft = home / "mlflow.db", home / ".mlflow.db.draft"
    with private_files(), FileLock(home / ".mlflow.lock"), reachable():
        for leftover in home.glob(f"{draft.name}*"):
            leftover.unlink()
        if not database.exists():
            from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

            SqlAlchemyStore(own_uri(draft), (home / "mlartifacts").as_uri()).engine.dispose()
            draft.replace(database)
            return
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            (revision,) = connection.execute(_REVISION).fetchone()
        if _is_outdated(revision):
            before = home / "mlflow.db.before-upgrade"
            _copy(database, before)
            _copy(database, draft)
            _upgrade(own_uri(draft))
            _copy(draft, database)
            draft.unlink()
            log.info("Upgraded MLflow's database. The earlier one is kept as %s.", before)


def upgrade_postgresql(uri: str) -> None:
    """Keep a copy as a database of its own. PostgreSQL migrates in one transaction."""
    import sqlalchemy

    engine = sqlalchemy.create_engine(uri, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        if sqlalchemy.inspect(connection).has_table("alembic_version"):
            revision = connection.exec_driver_sql(_REVISION).scalar()
            if revision and _is_outdated(revision):
                name = engine.url.database
                connection.exec_driver_sql(f'drop database if exists "{name}_before_upgrade"')
                connection.exec_driver_sql(
                    f'create database "{name}_before_upgrade" template "{name}"'
                )
                _upgrade(uri)
    engine.dispose()


def relocate(database: Path, old: str, new: str) -> None:
    """Follow a home that was moved. MLflow has no call that changes an artifact's location."""
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        for table, column in _LOCATIONS:
            connection.execute(
                f"update {table} set {column} = :new || substr({column}, length(:old) + 1) "
                f"where substr({column}, 1, length(:old)) = :old",
                {"old": old, "new": new},
            )


def _is_outdated(revision: str) -> bool:
    if revision not in _revisions():
        raise TrackingError(
            "MLflow's database was written by a newer MLflow. Upgrade MLflow, or put back the "
            "copy from before its upgrade."
        )
    return revision != _revisions()[0]


@cache
def _revisions() -> list[str]:
    """Those of the installed MLflow's schema, the latest first."""
    from alembic.script import ScriptDirectory
    from mlflow.store import db_migrations

    scripts = ScriptDirectory(db_migrations.__path__[0])
    return [script.revision for script in scripts.walk_revisions()]


def _upgrade(uri: str) -> None:
    from mlflow.db import upgrade  # the command `mlflow db upgrade`

    upgrade.main([uri], standalone_mode=False)


def _copy(source: Path, target: Path) -> None:
    """In one transaction, so that a process which has either open is not disturbed."""
    with closing(sqlite3.connect(source)) as read, closing(sqlite3.connect(target)) as written:
        read.backup(written)
