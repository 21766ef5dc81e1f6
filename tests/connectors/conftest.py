import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from ghvae.connectors import api
from tests.connectors import listings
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


@pytest.fixture(scope="session")
def private_key():
    return rsa.generate_private_key(65537, 2048)


@pytest.fixture(
    params=["AppStore", "GooglePlay", "Steam", "Discourse", "HackerNews", "GitHub", "Feed"]
)
def listed(request, private_key, tmp_path_factory, monkeypatch):
    """Each platform that lists posts newest first."""
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    with getattr(listings, request.param)() as server:
        pem = private_key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        key = {"client_email": "ghvae@example.org", "token_uri": f"{server.url}/token"}
        path = tmp_path_factory.mktemp("google") / "key.json"
        path.write_text(json.dumps(key | {"private_key": pem.decode()}))
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(path))
        server.public_key = private_key.public_key()
        yield server
