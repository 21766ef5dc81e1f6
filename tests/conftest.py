import gc
import os
import shutil
from unittest import mock

import pytest
from click.testing import CliRunner

from ghvae import environment
from ghvae.store import connections

gc.set_threshold(50_000)  # torch, MLflow and Prefect make every full collection slow
environment.set_defaults()
# Threads only slow queries this small. The processes that tests start keep theirs.
connections.OFFLINE["threads"] = 1
SERVERS = {"prefect_server", "served", "browser"}  # fixtures that make a test slow
OUTSIDE = ("GHVAE_", "PREFECT_API_", "PREFECT_HOME", "MLFLOW_TRACKING_", "MLFLOW_REGISTRY_")
for name in [name for name in os.environ if name.startswith(OUTSIDE)]:
    del os.environ[name]


@pytest.fixture(autouse=True)
def own_environment():
    """Commands set variables, which must not reach the next test."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """The variables of one real server for all tests, since a start takes many seconds."""
    from ghvae.server import embedded

    folder = tmp_path_factory.mktemp("prefect")
    url = embedded.Server(folder).open()

    import httpx

    httpx.get(f"{url}/health", timeout=embedded.STARTUP_SECONDS).raise_for_status()
    return {"PREFECT_API_URL": url, "PREFECT_HOME": str(folder)}


@pytest.fixture(scope="session")
def empty_mlflow_db(tmp_path_factory):
    from ghvae.tracking.registry import create_store

    folder = tmp_path_factory.mktemp("mlflow")
    create_store(folder)
    return folder / "mlflow.db"


@pytest.fixture
def tracked_home(tmp_path, empty_mlflow_db):
    """A home whose MLflow database has been through its migrations already."""
    (home := tmp_path / "home").mkdir()
    shutil.copy(empty_mlflow_db, home)
    return home


@pytest.fixture
def ghvae():
    """Runs the command in this process. A traceback fails the test."""
    from ghvae.cli.main import main

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def on_prefect(prefect_server, own_environment):
    """Flows of this test, and of the processes it starts, run on the shared server."""
    os.environ.update(prefect_server)
    from prefect.settings import PREFECT_API_URL, PREFECT_HOME, temporary_settings

    url, folder = prefect_server["PREFECT_API_URL"], prefect_server["PREFECT_HOME"]
    with temporary_settings({PREFECT_API_URL: url, PREFECT_HOME: folder}):
        yield


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    """Files with slow tests go first, so that no worker is left alone with one at the end."""
    for item in items:
        if SERVERS & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)
