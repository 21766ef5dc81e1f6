"""Prefect's server on the home's own database. As a program, it is a child of `serve`."""

import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ghvae.store.private import secret

FILE_NAME = "prefect.db"
KEEP_RUNS_DAYS = 30  # in Prefect; the table `runs` keeps them all

UI_DEFAULTS = {
    "PREFECT_SERVER_LOGGING_LEVEL": "WARNING",
    "PREFECT_SERVER_UI_API_URL": "/api",  # so that the UI works through a tunnel
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(KEEP_RUNS_DAYS * 86_400),
}


def folder_of(home: Path) -> Path:
    return home / "prefect"


def variables(home: Path) -> dict[str, str]:
    """These outrank PREFECT_HOME, a profile, a `.env` and a `prefect.toml`.

    Any of those may name the user's own database or queue, whose runs our vacuum would delete.
    """
    folder = folder_of(home)
    url = f"sqlite+aiosqlite:///{quote(str(folder / FILE_NAME))}"
    return {
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": url,
        "PREFECT_API_DATABASE_CONNECTION_URL": url,
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "true",
        "PREFECT_SERVER_DOCKET_URL": "memory://",
        "PREFECT_SERVER_EVENTS_MESSAGING_BROKER": "prefect.server.utilities.messaging.memory",
        "PREFECT_SERVER_EVENTS_MESSAGING_CACHE": "prefect.server.utilities.messaging.memory",
        "PREFECT_SERVER_MEMO_STORE_PATH": str(folder / "memo_store.toml"),
        # The server writes a copy of its UI, by default into the installed package.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "ui"),
    }


def without_own_password() -> Any:
    """The guard checks the header in which Prefect would look for a password of its own."""
    from prefect.settings import PREFECT_SERVER_API_AUTH_STRING, temporary_settings

    return temporary_settings({PREFECT_SERVER_API_AUTH_STRING: None})


def on_database(app: Any, home: Path, on_ready: Callable[[], object] = lambda: None) -> Any:
    """Prefect makes its database as it starts. Half of one never opens, so that is begun again."""
    folder = folder_of(home)
    unfinished = folder / ".creating"
    if unfinished.exists() or not (folder / FILE_NAME).exists():
        folder.mkdir(parents=True, exist_ok=True)
        unfinished.touch()
        for leftover in [*folder.glob(f"{FILE_NAME}*"), *folder.glob("memo_store.toml")]:
            leftover.unlink()

    async def watched(scope: Any, receive: Any, send: Any) -> None:
        async def answer(message: Any) -> None:
            if message["type"] == "lifespan.startup.complete":
                unfinished.unlink(missing_ok=True)
                on_ready()
            await send(message)

        await app(scope, receive, answer)

    return watched


def _serve(listener: socket.socket, home: Path) -> None:
    from prefect.server.api.server import create_app

    from ghvae.server import guard

    with without_own_password():
        guard.run(on_database(create_app(), home), listener, secret(home), lifespan="on")


if __name__ == "__main__":
    with suppress(SystemExit):
        _serve(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]))
    os._exit(1)  # the database's threads would keep a server alive that failed to start
