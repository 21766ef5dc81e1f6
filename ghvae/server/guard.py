"""What stands in front of every server that we start: only the holder of the secret gets in.

A program sends the secret by HTTP basic authentication. A browser may instead open a `link`,
whose key is signed with the secret and expires, and gets a cookie for it.
"""

import base64
import hmac
import socket
import time
from collections.abc import Collection
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from ghvae.environment import LOOPBACK, USER

KEY = "ghvae_key"  # the parameter of a link
SESSION = timedelta(days=30)


def run(
    app: ASGIApp, listener: socket.socket, secret: str, hosts: Collection[str] = (), **options: Any
) -> None:
    """Serve `app` behind the guard until SIGTERM. `options` are uvicorn's."""
    import uvicorn

    # The access log would hold the keys of links.
    quiet: dict[str, Any] = {"log_level": "warning", "access_log": False, "proxy_headers": False}
    uvicorn.Server(uvicorn.Config(Guard(app, secret, hosts), **quiet | options)).run([listener])


def link(url: str, secret: str, lifetime: timedelta) -> str:
    """An address without a query, as one that signs a browser in. It does not reveal the secret."""
    return urlsplit(url)._replace(query=f"{KEY}={_key(secret, lifetime)}").geturl()


class Guard:
    """ASGI middleware. `hosts` are the names that the server has besides those of loopback."""

    def __init__(self, app: ASGIApp, secret: str, hosts: Collection[str] = ()) -> None:
        self._app, self._secret, self._hosts = app, secret, {*LOOPBACK, *hosts}
        self._credentials = base64.b64encode(f"{USER}:{secret}".encode()).decode()
        # Cookies are shared by all ports of a host, so each home needs a name of its own.
        self._cookie = f"ghvae_{_signature(secret, 'cookie')[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else self._intercept(HTTPConnection(scope))
        if answer is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)  # before the handshake, this is a 403
        else:
            await answer(scope, receive, send)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        """The guard's own answer, or None for a request that may pass."""
        host = request.headers.get("host", "").lower()
        # Any port will do, since a tunnel may change it. The name stops DNS rebinding.
        if host.rpartition(":")[0] not in self._hosts and host not in self._hosts:
            return PlainTextResponse("Open this server as 127.0.0.1 or localhost.", 403)
        if _is_from_another_origin(request, host):
            return PlainTextResponse("Pages of other origins may not call this server.", 403)
        has_access = self._has_password(request) or self._is_key(request.cookies.get(self._cookie))
        key = request.query_params.get(KEY)
        if self._is_key(key):
            return self._sign_in(request)
        if has_access:
            return None
        advice = (
            f"{'This link has expired. ' if key else ''}Sign in as {USER}. "
            "The password is in the file `secret` of the home."
        )
        return PlainTextResponse(advice, 401, {"WWW-Authenticate": 'Basic realm="ghvae"'})

    def _has_password(self, request: HTTPConnection) -> bool:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        return scheme.lower() == "basic" and _same(credentials, self._credentials)

    def _is_key(self, key: str | None) -> bool:
        expiry, _, signature = (key or "").partition(".")
        return _same(signature, _signature(self._secret, expiry)) and time.time() < int(expiry)

    def _sign_in(self, request: HTTPConnection) -> Response:
        """The redirect takes the key out of the address bar."""
        response = RedirectResponse(request.url.remove_query_params(KEY), 303)
        key, seconds = _key(self._secret, SESSION), int(SESSION.total_seconds())
        response.set_cookie(self._cookie, key, seconds, httponly=True, samesite="lax")
        return response


def _is_from_another_origin(request: HTTPConnection, host: str) -> bool:
    """Whether another site's page, or another port's, made a request other than to follow a link.

    Browsers leave Origin out when they load an image, a script or a frame, but not Sec-Fetch-Site.
    """
    headers = request.headers
    if "origin" in headers:
        return headers["origin"] not in (f"http://{host}", f"https://{host}")
    is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return is_foreign and headers.get("sec-fetch-dest") != "document"


def _key(secret: str, lifetime: timedelta) -> str:
    expiry = str(int(time.time() + lifetime.total_seconds()))
    return f"{expiry}.{_signature(secret, expiry)}"


def _signature(secret: str, text: str) -> str:
    return hmac.new(secret.encode(), text.encode(), "sha256").hexdigest()[:32]


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
