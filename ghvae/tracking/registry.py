"""The home's registered model and its alias `champion`."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from ghvae import environment
from ghvae.errors import TrackingError
from ghvae.store.home import Home
from ghvae.tracking.database import own_uri, prepare_store, reachable, relocate
from ghvae.tracking.state import ALIAS, NAME, home_id

FINGERPRINT_TAG = "fingerprint"
ORDINAL_TAG = "model_version_at_least"
HOME_TAG = "home_id"

_DESCRIPTION = (
    "The model that scores sentiment drift. Move the alias `champion` to another version, "
    "and that version scores the days that are not yet scored."
)


class Registry:
    """The user's MLflow server if MLFLOW_TRACKING_URI names one, else the home's mlflow.db.

    `name` is that of the registered model and of its experiment. Where homes share a registry,
    the first has `ghvae`, and each other one adds its id.
    """

    def __init__(self, home: Path) -> None:
        theirs, their_registry = map(os.environ.get, ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"))
        uri = theirs or own_uri(home / "mlflow.db")
        # A database without a server would otherwise put artifacts in the working directory.
        served = bool(theirs) and not uri.startswith(("sqlite", "postgresql", "mysql", "mssql"))
        artifacts = None if served else (home / "mlartifacts").as_uri()
        _require_supported("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI")
        environment.sign_in(home)
        prepare_store(home)
        with reachable():
            self.client = MlflowClient(uri, their_registry or uri)
            self.name = NAME
            if (theirs or their_registry) and not environment.is_served(home, uri):
                self.name = self._claim_name(Home(home))
            elif not _if_found(self.client.get_registered_model, NAME):
                self.client.create_registered_model(NAME, description=_DESCRIPTION)
            self.experiment_id = self._experiment(artifacts, None if theirs else home)

    def champion(self) -> int | None:
        with reachable():
            version = self.client.get_registered_model(self.name).aliases.get(ALIAS)
        return None if version is None else int(version)

    def set_champion(self, version: int) -> None:
        with reachable():
            self.client.set_registered_model_alias(self.name, ALIAS, str(version))

    def holds(self, model: Mapping[str, Any]) -> bool:
        """Whether a row of `models` is registered under the version that it names."""
        if model["registry_version"] is None:
            return False
        found = _if_found(self.client.get_model_version, self.name, str(model["registry_version"]))
        return found is not None and found.tags.get(FINGERPRINT_TAG) == model["fingerprint"]

    def has_run(self, run_id: str | None) -> bool:
        """Whether the home's experiment has a run, even as a deleted one."""
        run = _if_found(self.client.get_run, run_id) if run_id else None
        return run is not None and run.info.experiment_id == self.experiment_id

    def find(self, tags: Mapping[str, str]) -> ModelVersion | None:
        wanted = [f"name = '{self.name}'", *(f"tags.{key} = '{tag}'" for key, tag in tags.items())]
        return next(iter(self.client.search_model_versions(" and ".join(wanted))), None)

    def _claim_name(self, home: Home) -> str:
        identity = home_id(home)
        own_name = f"{NAME}-{identity}"
        if _if_found(self.client.get_registered_model, own_name):
            return own_name
        plain = _if_found(self.client.get_registered_model, NAME)
        if plain and HOME_TAG not in plain.tags and self._was_filled_by(home):
            self.client.set_registered_model_tag(NAME, HOME_TAG, identity)
            return NAME
        if plain and plain.tags.get(HOME_TAG) == identity:
            return NAME
        name = own_name if plain else NAME
        self.client.create_registered_model(name, {HOME_TAG: identity}, _DESCRIPTION)
        return name

    def _was_filled_by(self, home: Home) -> bool:
        """Whether `ghvae`, which bears no home's id yet, is empty or has a version from here."""
        with home.reading() as db:
            ours = set(db.frame("select mlflow_run_id from models").to_series())
        versions = self.client.search_model_versions(f"name = '{NAME}'")
        return not versions or any(version.run_id in ours for version in versions)

    def _experiment(self, artifacts: str | None, home: Path | None) -> str:
        experiment = self.client.get_experiment_by_name(self.name)
        if experiment is None:
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return self.client.create_experiment(self.name, artifacts, tags)
        if experiment.lifecycle_stage == "deleted":
            self.client.restore_experiment(experiment.experiment_id)
        moved = experiment.artifact_location != artifacts
        if home and artifacts and moved and experiment.artifact_location.endswith("/mlartifacts"):
            relocate(home / "mlflow.db", experiment.artifact_location, artifacts)
        return experiment.experiment_id


def _if_found(get: Callable[..., Any], *keys: str) -> Any:
    with reachable():
        try:
            return get(*keys)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            return None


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
