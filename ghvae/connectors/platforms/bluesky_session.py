"""A Bluesky login, kept between runs because an account may log in only 300 times a day."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ghvae.connectors.api import Api, Refusal
from ghvae.errors import SourceError


class _Tokens(msgspec.Struct, rename="camel"):
    access_jwt: str
    refresh_jwt: str


class Session:
    def __init__(self, api: Api, home: Path) -> None:
        api.require_privacy()
        self._api = api
        self._handle = os.environ.get("BLUESKY_HANDLE", "").strip().removeprefix("@")
        self._password = os.environ.get("BLUESKY_APP_PASSWORD", "").strip()
        if not (self._handle and self._password):
            raise SourceError(
                "Bluesky's search needs a login. Make an app password at "
                "https://bsky.app/settings/app-passwords, and set BLUESKY_HANDLE and "
                "BLUESKY_APP_PASSWORD."
            )
        # By server too, so that tokens go only to the one that issued them.
        account = hashlib.sha256(f"{api.server} {self._handle}".encode()).hexdigest()[:16]
        self._file = home / "sessions" / f"bluesky-{account}.json"
        try:
            self._tokens = msgspec.json.decode(self._file.read_bytes(), type=_Tokens)
        except (OSError, msgspec.DecodeError):
            self._log_in()

    def get(self, method: str, params: dict[str, Any]) -> Any:
        try:
            return self._api.call("GET", f"/xrpc/{method}", self._tokens.access_jwt, params=params)
        except Refusal as refusal:
            if not _is_about_the_token(refusal):
                raise
        self._renew()
        return self._api.call("GET", f"/xrpc/{method}", self._tokens.access_jwt, params=params)

    def _renew(self) -> None:
        path = "/xrpc/com.atproto.server.refreshSession"
        try:
            self._keep(self._api.call("POST", path, self._tokens.refresh_jwt))
        except Refusal:
            self._log_in()

    def _log_in(self) -> None:
        login = {"identifier": self._handle, "password": self._password}
        try:
            self._keep(self._api.call("POST", "/xrpc/com.atproto.server.createSession", json=login))
        except Refusal as refusal:
            raise SourceError(
                f"{refusal} at login. Check BLUESKY_HANDLE, BLUESKY_APP_PASSWORD and `url`."
            ) from None

    def _keep(self, answer: Any) -> None:
        try:
            self._tokens = msgspec.convert(answer, _Tokens)
        except msgspec.ValidationError:
            raise SourceError(f"{self._api.server} gave no session. Check `url`.") from None
        # A session that cannot be saved costs one more login, which is no reason to stop.
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor, name = tempfile.mkstemp(dir=self._file.parent)  # mode 0600
            with os.fdopen(descriptor, "wb") as file:
                file.write(msgspec.json.encode(self._tokens))
            Path(name).replace(self._file)


def _is_about_the_token(refusal: Refusal) -> bool:
    return refusal.status == 401 or refusal.error in ("ExpiredToken", "InvalidToken")
