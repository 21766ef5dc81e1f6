"""What Prefect and MLflow read from the environment. Set it before either is imported."""

import base64
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from ghvae.store.private import secret

HOST = "127.0.0.1"
LOOPBACK = (HOST, "localhost")
USER = "ghvae"  # whose password is the home's secret
PORTS_FILE = "serve.ports"  # those on which a running `serve` listens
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


def sign_in(home: Path) -> None:
    """Give the secret to each client that calls this home's `serve`, and to no other."""
    if is_served(home, os.environ.get("PREFECT_API_URL", "")):
        os.environ["PREFECT_API_AUTH_STRING"] = f"{USER}:{secret(home)}"
    if credentials := os.environ.get("PREFECT_API_AUTH_STRING"):
        # Prefect's subscriber to events would send them only once its websocket is open.
        headers = json.loads(os.environ.get("PREFECT_CLIENT_CUSTOM_HEADERS") or "{}")
        headers["Authorization"] = f"Basic {base64.b64encode(credentials.encode()).decode()}"
        os.environ["PREFECT_CLIENT_CUSTOM_HEADERS"] = json.dumps(headers)
    if is_served(home, os.environ.get("MLFLOW_TRACKING_URI", "")):
        os.environ |= {"MLFLOW_TRACKING_USERNAME": USER, "MLFLOW_TRACKING_PASSWORD": secret(home)}


def is_served(home: Path, url: str) -> bool:
    """Whether an address is that of a server which this home's running `serve` has started."""
    with suppress(FileNotFoundError, ValueError):
        address, ports = urlsplit(url), (home / PORTS_FILE).read_text("ascii").split()
        return address.hostname in LOOPBACK and str(address.port) in ports and _is_running(home)
    return False


def serving(home: Path) -> str | None:
    """The Prefect API of the `ghvae serve` that is running on this home, if one is."""
    deadline = time.monotonic() + SERVE_STARTUP_SECONDS
    while _is_running(home) and time.monotonic() < deadline:
        with suppress(FileNotFoundError):
            if url := (home / "serve.url").read_text("utf-8").strip():
                return url
        time.sleep(0.5)  # it is still starting
    return None


def _is_running(home: Path) -> bool:
    """A killed `serve` leaves its files behind, but not its lock."""
    from filelock import FileLock, Timeout

    if not (home / "serve.lock").exists():
        return False
    with suppress(Timeout), FileLock(home / "serve.lock", timeout=0):
        return False
    return True
