"""MLflow's server as an ASGI application, without the parts that run code.

`mlflow server` keeps a second process of the same size, and cannot stand behind our guard.
"""

import os
import warnings
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Mount

ASSISTANT = "/ajax-api/3.0/mlflow/assistant"  # it has a shell, and no setting turns it off

_VARIABLES = {
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # its workers take 2 GB
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_SERVER_ALLOWED_HOSTS": "*",  # the guard has checked the host
}


def application(home: Path) -> Any:
    """On a home's own database and artifacts."""
    from ghvae.tracking.database import own_uri, prepare_store

    prepare_store(home)
    return _application(own_uri(home / "mlflow.db"), (home / "mlartifacts").as_uri())


def shared_application(uri: str, artifacts: str) -> Any:
    """On PostgreSQL, for clients that cannot reach the folder of artifacts themselves."""
    from ghvae.tracking.database import upgrade_postgresql

    upgrade_postgresql(uri)
    return _application(uri, "mlflow-artifacts:/", artifacts)


def _application(uri: str, artifact_root: str, served_artifacts: str | None = None) -> Any:
    warnings.simplefilter("ignore")  # about MLflow's dependencies, which our users cannot fix
    os.environ |= _VARIABLES
    # This is how `mlflow server` passes its flags to its workers. They are read on import.
    os.environ["_MLFLOW_SERVER_FILE_STORE"] = os.environ["_MLFLOW_SERVER_REGISTRY_STORE"] = uri
    os.environ["_MLFLOW_SERVER_ARTIFACT_ROOT"] = artifact_root
    if served_artifacts:
        os.environ["_MLFLOW_SERVER_SERVE_ARTIFACTS"] = "true"
        os.environ["_MLFLOW_SERVER_ARTIFACT_DESTINATION"] = served_artifacts
    from mlflow.server.fastapi_app import app

    # A mounted application gets no start-up, in which MLflow would clear away the containers and
    # sessions of the user's own assistant.
    refusal = JSONResponse({"detail": "ghvae keeps MLflow's assistant off."}, 404)
    return Starlette(routes=[Mount(ASSISTANT, refusal), Mount("/", app)])
