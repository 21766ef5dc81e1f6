import pytest

from ghvae.connectors import api
from tests.connectors.platforms import Bluesky, Mastodon


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(api, "BACKOFF_SECONDS", 0.001)


@pytest.fixture
def mastodon():
    with Mastodon() as server:
        yield server


@pytest.fixture
def bluesky(monkeypatch):
    monkeypatch.setenv("BLUESKY_HANDLE", "@ann.example")
    monkeypatch.setenv("BLUESKY_APP_PASSWORD", "s3cret")
    with Bluesky() as server:
        yield server


@pytest.fixture(params=["mastodon", "bluesky"])
def platform(request):
    return request.getfixturevalue(request.param)
