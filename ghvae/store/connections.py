"""Empty in-memory DuckDB connections, each on an instance that nobody else is using.

An instance takes 30 ms to start and end, and a run opens a dozen, so they are lent again.
"""

import os
from contextlib import suppress
from typing import Any

import duckdb

OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}

_SETTINGS = "select name, value from duckdb_settings()"
_ATTACHED = "select count(*) from duckdb_databases() where not internal"


class Instance:
    def __init__(self) -> None:
        self._root = duckdb.connect(config=OFFLINE)
        self._root.execute("set global TimeZone = 'UTC'")
        self._defaults = set(self._root.execute(_SETTINGS).fetchall())

    def connect(self) -> duckdb.DuckDBPyConnection:
        self._connection = self._root.cursor()
        self._connection.execute(
            "attach ':memory:' as session; use session; set enable_progress_bar = false"
        )
        return self._connection

    def give_back(self) -> None:
        """Close the connection. An instance that cannot be made as new, as after a spill, goes."""
        self._connection.close()
        with suppress(duckdb.Error):
            run = self._root.execute
            run("detach session; set enable_external_file_cache = false")  # which empties it
            for name, _ in set(run(_SETTINGS).fetchall()) - self._defaults:
                run(f'reset global "{name}"')
            if run(_ATTACHED).fetchall() == [(1,)]:
                _idle.append(self)
                return
        self._root.close()


_idle: list[Instance] = []
_inherited: list[Instance] = []


def borrow() -> Instance:
    try:
        return _idle.pop()
    except IndexError:
        return Instance()


def _after_fork() -> None:
    """Their threads stayed in the parent, so they can be neither used nor closed."""
    _inherited.extend(_idle)
    _idle.clear()


os.register_at_fork(after_in_child=_after_fork)
