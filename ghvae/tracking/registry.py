"""The registered model `ghvae` and its alias `champion`."""

import errno
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from ghvae.errors import GhvaeError, TrackingError, without_secrets

NAME = "ghvae"
ALIAS = "champion"
FINGERPRINT_TAG = "fingerprint"
ORDINAL_TAG = "model_version_at_least"

_DESCRIPTION = (
    "The model that scores sentiment drift. Move the alias `champion` to another version, "
    "and that version scores the days that are not yet scored."
)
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


def create_store(home: Path) -> None:
    """Make the home's mlflow.db, aside, since a kill would leave MLflow's migrations half done."""
    database, draft = home / "mlflow.db", home / ".mlflow.db.draft"
    if os.environ.get("MLFLOW_TRACKING_URI") or database.exists():
        return
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    for leftover in home.glob(f"{draft.name}*"):
        leftover.unlink()
    with reachable():
        store = SqlAlchemyStore(own_uri(draft), (home / "mlartifacts").as_uri())
        store.engine.dispose()
    draft.replace(database)


class Registry:
    """The user's MLflow server if MLFLOW_TRACKING_URI names one, else the home's mlflow.db."""

    def __init__(self, home: Path) -> None:
        theirs = os.environ.get("MLFLOW_TRACKING_URI")
        uri = theirs or own_uri(home / "mlflow.db")
        # A database without a server would otherwise put artifacts in the working directory.
        served = bool(theirs) and not uri.startswith(("sqlite", "postgresql", "mysql", "mssql"))
        artifacts = None if served else (home / "mlartifacts").as_uri()
        _require_supported("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI")
        create_store(home)
        with reachable():
            self.client = MlflowClient(uri, os.environ.get("MLFLOW_REGISTRY_URI") or uri)
            self.experiment_id = self._experiment(artifacts, None if theirs else home)
            if not self.client.search_registered_models(f"name = '{NAME}'"):
                self.client.create_registered_model(NAME, description=_DESCRIPTION)

    def champion(self) -> int | None:
        with reachable():
            version = self.client.get_registered_model(NAME).aliases.get(ALIAS)
        return None if version is None else int(version)

    def set_champion(self, version: int) -> None:
        with reachable():
            self.client.set_registered_model_alias(NAME, ALIAS, str(version))

    def holds(self, model: Mapping[str, Any]) -> bool:
        """Whether a row of `models` is registered under the version that it names."""
        if model["registry_version"] is None:
            return False
        with reachable():
            try:
                found = self.client.get_model_version(NAME, str(model["registry_version"]))
            except MlflowException as error:
                if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                    raise
                return False
        return found.tags.get(FINGERPRINT_TAG) == model["fingerprint"]

    def has_run(self, run_id: str | None) -> bool:
        """Whether this store knows a run, even as a deleted one."""
        if run_id is None:
            return False
        with reachable():
            try:
                self.client.get_run(run_id)
            except MlflowException as error:
                if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                    raise
                return False
        return True

    def find(self, tags: Mapping[str, str]) -> ModelVersion | None:
        wanted = [f"name = '{NAME}'", *(f"tags.{key} = '{value}'" for key, value in tags.items())]
        return next(iter(self.client.search_model_versions(" and ".join(wanted))), None)

    def _experiment(self, artifacts: str | None, home: Path | None) -> str:
        experiment = self.client.get_experiment_by_name(NAME)
        if experiment is None:
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return self.client.create_experiment(NAME, artifacts, tags)
        if experiment.lifecycle_stage == "deleted":
            self.client.restore_experiment(experiment.experiment_id)
        moved = experiment.artifact_location != artifacts
        if home and artifacts and moved and experiment.artifact_location.endswith("/mlartifacts"):
            _relocate(home / "mlflow.db", experiment.artifact_location, artifacts)
        return experiment.experiment_id


def _require_supported(*variables: str) -> None:
    """Databricks and folders of files have other rules for experiments and aliases."""
    for variable in variables:
        uri = os.environ.get(variable, "")
        scheme = urlsplit(uri).scheme
        databricks = uri.startswith("databricks")
        if databricks or (uri and scheme in ("", "file")):
            raise TrackingError(
                f"{variable} names {'Databricks' if databricks else 'a folder of files'}, which "
                "ghvae does not support. Name an MLflow server or a SQL database, or unset it."
            )


def _relocate(database: Path, old: str, new: str) -> None:
    """Follow a home that was moved. MLflow has no call that changes an artifact's location."""
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        for table, column in _LOCATIONS:
            connection.execute(
                f"update {table} set {column} = :new || substr({column}, length(:old) + 1) "
                f"where substr({column}, 1, length(:old)) = :old",
                {"old": old, "new": new},
            )
