import pytest

from ghvae.store.home import Home
from tests.loopback import Webhook


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def hook():
    with Webhook() as server:
        yield server
