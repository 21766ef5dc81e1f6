"""What a home remembers of its registry. Nothing here imports MLflow."""

import sqlite3
import uuid
from contextlib import closing, suppress

import msgspec

from ghvae.store.home import Home
from ghvae.store.session import Session

NAME = "ghvae"
ALIAS = "champion"

_ALIAS = "select version from registered_model_aliases where name = ? and alias = ?"


class Tracked(msgspec.Struct, frozen=True):
    registry_home_id: str | None = None  # tells it from other homes on one server, even if moved
    alias: int | None = None  # the version on which the alias was last seen
    registry_seen: str | None = None  # the stamp of mlflow.db at that time
    champion_note: str | None = None  # why the alias cannot be honoured


def home_id(home: Home) -> str:
    with home.reading() as db:
        if known := db.load(Tracked).registry_home_id:
            return known
    with home.writing() as db:
        tracked = db.load(Tracked)
        chosen = tracked.registry_home_id or uuid.uuid4().hex[:8]
        db.save(tracked, registry_home_id=chosen)
    return chosen


def moved_alias(home: Home, db: Session) -> list[str]:
    """For `status`: a move of the alias in the home's own registry that no run has seen yet."""
    tracked, uri = db.load(Tracked), f"{(home.path / 'mlflow.db').as_uri()}?mode=ro"
    if tracked.registry_seen is None or tracked.champion_note:
        return []
    # The next run names a database that is missing or damaged.
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as registry:
        return [
            f"The alias champion was moved to version {version}. The next run adopts it."
            for (version,) in registry.execute(_ALIAS, [NAME, ALIAS])
            if version != tracked.alias
        ]
    return []
