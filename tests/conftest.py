import gc
import os
import shutil
import zlib
from unittest import mock

import numpy as np
import pytest
from click.testing import CliRunner

from ghvae import environment
from ghvae.store import connections
from tests.serving import WITHOUT_ENCODER, serve_and_score

gc.set_threshold(50_000)  # torch, MLflow and Prefect make every full collection slow
environment.set_defaults()
# Threads only slow queries this small. The processes that tests start keep theirs.
connections.OFFLINE["threads"] = 1
SERVERS = {"prefect_server", "served", "browser"}  # fixtures that make a test slow
OUTSIDE = ("GHVAE_", "PREFECT_API_", "PREFECT_HOME", "MLFLOW_TRACKING_", "MLFLOW_REGISTRY_")
for name in [name for name in os.environ if name.startswith(OUTSIDE)]:
    del os.environ[name]
os.environ |= WITHOUT_ENCODER  # a test that names a scorer in ghvae.toml deletes GHVAE_SCORER


@pytest.fixture(autouse=True)
def own_environment():
    """Commands set variables, which must not reach the next test."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture
def encoder(own_environment):
    """The real encoder and the default scorer; downloaded once, and loaded once a process."""
    from ghvae.sentiment.encoder import load_encoder

    for name in WITHOUT_ENCODER:
        del os.environ[name]
    return load_encoder("hub")


@pytest.fixture
def word_encoder(monkeypatch, own_environment):
    """A stand-in for the encoder, under which texts are as near as the words that they share."""
    from ghvae.sentiment import encoder, vectors
    from ghvae.sentiment.download import OFF, encoder_folder

    def word_vector(word):
        random = np.random.default_rng(zlib.crc32(word.strip(".").encode()))
        return random.normal(size=encoder.WIDTH)

    def encode(prepared, place):
        if place == OFF:
            encoder_folder(place)
        sums = np.array([sum(map(word_vector, text.split())) for text in prepared])
        return np.rint(127 * sums / np.abs(sums).max(axis=1, keepdims=True)).astype(np.int8)

    monkeypatch.setattr(encoder, "encode", encode)
    monkeypatch.setattr(vectors, "encoder_folder", lambda place: None)
    os.environ.pop("GHVAE_ENCODER", None)


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """The variables of one real server for all tests, since a start takes many seconds."""
    from ghvae.server import embedded

    home = tmp_path_factory.mktemp("prefect")
    server = embedded.Server(home)
    variables = server.open()
    server.wait()
    return variables | {"PREFECT_HOME": str(home / "prefect")}


@pytest.fixture(scope="session")
def served(tmp_path_factory, empty_mlflow_db):
    """One `ghvae serve` for all tests. Use a topic of your own, and leave `inbox` readable."""
    with serve_and_score(tmp_path_factory.mktemp("served"), empty_mlflow_db) as running:
        yield running


@pytest.fixture(scope="session")
def empty_mlflow_db(tmp_path_factory):
    from ghvae.tracking.database import prepare_store

    folder = tmp_path_factory.mktemp("mlflow")
    prepare_store(folder)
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
    from prefect import settings

    names = ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING", "PREFECT_HOME")
    with settings.temporary_settings({getattr(settings, n): prefect_server[n] for n in names}):
        yield


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    """Files with slow tests go first, so that no worker is left alone with one at the end.

    With `--dist loadgroup` a worker takes a whole file, or all the tests that share a server.
    """
    for item in items:
        file = f"{item.path.parent.name}-{item.path.stem}"
        item.add_marker(
            pytest.mark.xdist_group(min(SERVERS & set(item.fixturenames), default=file))
        )
        if SERVERS & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)
