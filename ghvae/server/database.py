"""The home's Prefect database, which is the only one that a server of ours opens."""

import sqlite3
import warnings
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import quote

FILE_NAME = "prefect.db"


def folder_of(home: Path) -> Path:
    return home / "prefect"


def variables(folder: Path) -> dict[str, str]:
    """These outrank PREFECT_HOME, a profile, a `.env` and a `prefect.toml`.

    Any of those may name the user's own database or queue, whose runs our vacuum would delete.
    """
    url = f"sqlite+aiosqlite:///{quote(str(folder / FILE_NAME))}"
    return {
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": url,
        "PREFECT_API_DATABASE_CONNECTION_URL": url,
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "true",
        "PREFECT_SERVER_DOCKET_URL": "memory://",
        "PREFECT_SERVER_EVENTS_MESSAGING_BROKER": "prefect.server.utilities.messaging.memory",
        "PREFECT_SERVER_EVENTS_MESSAGING_CACHE": "prefect.server.utilities.messaging.memory",
        "PREFECT_SERVER_MEMO_STORE_PATH": str(folder / "memo_store.toml"),
    }


def create(folder: Path) -> None:
    """Make the database if there is none: all of it or nothing, since half of one never opens."""
    from ghvae.store.files import move_into_place

    target, draft = folder / FILE_NAME, folder / f".{FILE_NAME}.draft"
    unfinished = folder / ".creating"  # the first release's mark of migrations cut short
    if target.exists() and not unfinished.exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.glob(f"*{FILE_NAME}*"):
        leftover.unlink()
    unfinished.unlink(missing_ok=True)
    # Should a later Prefect's migrations need more than this gives them, its server runs them.
    with suppress(Exception):
        _migrate(draft)
        move_into_place(draft, target)


def _migrate(draft: Path) -> None:
    """Run Prefect's migrations in memory and without asyncio, which takes 2.6 s instead of 4.5."""
    import sqlalchemy
    from alembic.operations import Operations
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from prefect.server.database import orm_models
    from prefect.server.database.alembic_commands import alembic_config

    scripts = ScriptDirectory.from_config(alembic_config())
    scripts.version_locations = [str(orm_models.AioSqliteORMConfiguration().versions_dir)]
    memory = sqlite3.connect(":memory:")
    engine = sqlalchemy.create_engine("sqlite://", creator=lambda: memory)
    with engine.connect() as connection, warnings.catch_warnings(action="ignore"):
        options = {"target_metadata": orm_models.Base.metadata, "transaction_per_migration": True}
        context = MigrationContext.configure(connection, opts=options)
        with Operations.context(context):
            for script in reversed(list(scripts.walk_revisions())):
                with context.begin_transaction(_per_migration=True):
                    script.module.upgrade()
        context.stamp(scripts, "head")
        connection.commit()
        with closing(sqlite3.connect(draft)) as file:
            memory.backup(file)
