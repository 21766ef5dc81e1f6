"""What Prefect and MLflow read from the environment. Set it before either is imported."""

import os
import time
from contextlib import suppress
from pathlib import Path

SERVE_STARTUP_SECONDS = 300

_OFFLINE = {
    "DO_NOT_TRACK": "true",  # MLflow ignores "1"
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}
_DEFAULTS = {
    # By default, a tracking server that is down holds up scoring for minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "300",
}


def set_defaults() -> None:
    """Nothing calls home. A variable that the user has set wins."""
    for name, value in (_OFFLINE | _DEFAULTS).items():
        os.environ.setdefault(name, value)


def prepare(home: Path) -> None:
    """Keep Prefect's files in the home, and calls to our own servers away from any proxy."""
    set_defaults()
    os.environ.setdefault("PREFECT_HOME", str(home / "prefect"))
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if direct != "*" and "127.0.0.1" not in direct.split(","):
        os.environ["no_proxy"] = f"{direct},127.0.0.1".lstrip(",")


def serving(home: Path) -> str | None:
    """The Prefect API of the `ghvae serve` that is running on this home, if one is."""
    from filelock import FileLock, Timeout

    lock = home / "serve.lock"
    deadline = time.monotonic() + SERVE_STARTUP_SECONDS
    while lock.exists() and time.monotonic() < deadline:
        with suppress(Timeout), FileLock(lock, timeout=0):
            return None  # an address, if there is one, was left behind by a kill
        with suppress(FileNotFoundError):
            if url := (home / "serve.url").read_text("utf-8").strip():
                return url
        time.sleep(0.5)  # it is still starting
    return None
