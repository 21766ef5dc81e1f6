"""MLflow's UI on a home's own database, in one process.

`mlflow server` keeps a second process of the same size, and cannot take over a listening socket.
"""

import os
from pathlib import Path
from typing import Any


def application(home: Path) -> Any:
    """The ASGI application, with MLflow's checks of the Host and Origin headers."""
    from mlflow.server import constants

    from ghvae.tracking.registry import own_uri

    # This is how `mlflow server` passes its flags to its workers.
    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = own_uri(home / "mlflow.db")
    os.environ[constants.REGISTRY_STORE_URI_ENV_VAR] = own_uri(home / "mlflow.db")
    os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = (home / "mlartifacts").as_uri()
    from mlflow.server.fastapi_app import app

    return app
