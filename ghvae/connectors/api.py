"""A platform's API, called with time-outs, retries and respect for its rate limit."""

import json
import logging
import os
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, NamedTuple

import httpx
import tenacity

from ghvae.connectors.fields import parse_time
from ghvae.errors import SourceError

log = logging.getLogger(__name__)

ATTEMPTS = 5
BACKOFF_SECONDS = 1.0  # doubles with each attempt
TIMEOUT_SECONDS = 30.0
# Mastodon and Bluesky count calls over five minutes. A poll does not hold the home, and the other
# sources' alerts, for longer.
MAX_WAIT_SECONDS = 330
MAX_BYTES = 16 * 2**20  # a full page is under 1 MB

_trusted = cache(httpx.create_ssl_context)  # loading the certificates takes longer than a call


class Refusal(SourceError):
    """The server understood the call and said no, so repeating it would not help."""

    def __init__(self, server: str, status: int, answer: Any) -> None:
        self.status = status
        if isinstance(answer, dict) and isinstance(answer.get("error"), dict):
            answer = answer["error"]  # as Google nests it
        self.error = _said(answer, "error")
        # Bluesky's `error` is a name, and Mastodon's may be.
        why = _said(answer, "message") or _said(answer, "error_description")
        why = why or _said(answer, "errors")
        cause = f"{self.error} ({why})" if why else self.error
        super().__init__(f"{server} answered {status} {cause.strip()}".rstrip())


class Paused(SourceError):
    """The rate limit asks for a longer wait than a poll makes. Nothing has gone wrong."""


class _Transient(Exception):
    """A failure that may pass."""


class Answer(NamedTuple):
    status: int
    headers: httpx.Headers
    links: dict[Any, dict[str, str]]
    body: bytes
    json: Any


def origin(address: httpx.URL) -> str:
    return f"{address.scheme}://{address.netloc.decode()}"


class Api:
    def __init__(self, server: str, attempts: int = ATTEMPTS) -> None:
        self.server, self._attempts = server, attempts
        # Redirects are not followed: one could carry a password or a token to another host.
        self._client = httpx.Client(
            base_url=server,
            timeout=TIMEOUT_SECONDS,
            headers={"User-Agent": "ghvae"},
            verify=_trusted(),
        )
        self._not_before = 0.0

    def close(self) -> None:
        self._client.close()

    def require_privacy(self) -> None:
        """Refuse to send credentials where others could read them."""
        url = self._client.base_url
        if url.scheme != "https" and url.host not in ("localhost", "127.0.0.1", "::1"):
            raise SourceError(f"Credentials are not sent to {self.server}: use https in `url`.")

    def token_in(self, variable: str | None) -> str | None:
        """The access token in an environment variable, if a source names one."""
        if not variable:
            return None
        self.require_privacy()
        token = os.environ.get(variable, "").strip()
        if not token or not token.isascii():
            raise SourceError(f"Set {variable} to an access token of {self.server}.")
        return token

    def call(self, method: str, path: str, token: str | None = None, **request: Any) -> Any:
        """Return the decoded answer, or raise SourceError."""
        return self.request(method, path, token, **request).json

    def request(self, method: str, path: str, token: str | None = None, **request: Any) -> Answer:
        if token:
            request["headers"] = {"Authorization": f"Bearer {token}"}
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Transient),
            stop=tenacity.stop_after_attempt(self._attempts),
            wait=tenacity.wait_exponential(multiplier=BACKOFF_SECONDS),
            reraise=True,
        )
        try:
            return retrying(self._attempt, method, path, **request)
        except _Transient as failure:
            raise SourceError(
                f"{self.server} failed {self._attempts} times, last with {failure}. "
                "The next poll goes on from here."
            ) from None

    def _attempt(self, method: str, path: str, wants_json: bool = True, **request: Any) -> Answer:
        self._wait_for_turn()
        try:
            with self._client.stream(method, path, **request) as response:
                pause = _pause(response)
                self._not_before = time.monotonic() + pause
                body = self._read(response)
        except httpx.LocalProtocolError:
            # Its text would quote the header that holds the token.
            raise SourceError("The access token has characters that no token has.") from None
        except httpx.RequestError as error:
            raise _Transient(f"{type(error).__name__} ({error})") from None

        status = response.status_code
        is_limited = pause > 0 or response.headers.get("X-RateLimit-Remaining") == "0"
        if status in (408, 429) or status >= 500 or (status == 403 and is_limited):  # as at GitHub
            raise _Transient(f"HTTP {status}")
        if response.next_request:
            moved = response.next_request.url
            raise SourceError(
                f"{self.server} redirects to {origin(moved)}{moved.path[:200]}. "
                "If the source has moved there, use its new address."
            )
        answer = None
        with suppress(ValueError, RecursionError):
            answer = json.loads(body.decode(errors="replace"))
        if status >= 400:
            raise Refusal(self.server, status, answer)
        if wants_json and answer is None:
            raise _Transient("an answer that is not JSON")
        return Answer(status, response.headers, response.links, bytes(body), answer)

    def _wait_for_turn(self) -> None:
        wait = self._not_before - time.monotonic()
        if wait > MAX_WAIT_SECONDS:
            raise Paused(
                f"{self.server} asks for a pause of {wait / 60:.0f} minutes. "
                "The next poll goes on from here."
            )
        if wait > 0:
            log.info("Waiting %.0f s for the rate limit of %s.", wait, self.server)
            time.sleep(wait)

    def _read(self, response: httpx.Response) -> bytearray:
        # httpx times each read, which would not stop a server that drips.
        deadline = time.monotonic() + 2 * TIMEOUT_SECONDS
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_BYTES:
                raise SourceError(
                    f"{self.server} sent an answer of over {MAX_BYTES >> 20} MB. Check `url`."
                )
            if time.monotonic() > deadline:
                raise _Transient("an answer that never ended")
        return body


def _said(answer: Any, key: str) -> str:
    text = str(answer.get(key) or "") if isinstance(answer, dict) else ""
    return "".join(c for c in text[:200] if c.isprintable())


def _pause(response: httpx.Response) -> float:
    """The seconds that the server wants before the next call, by its own clock."""
    headers = response.headers
    now = _http_date(headers.get("Date", "")) or time.time()
    if after := headers.get("Retry-After"):
        return float(after) if after.isdecimal() else (_http_date(after) or now) - now
    remaining = headers.get("X-RateLimit-Remaining") or headers.get("RateLimit-Remaining")
    if response.status_code != 429 and remaining != "0":
        return 0
    stamp = headers.get("X-RateLimit-Reset") or headers.get("RateLimit-Reset", "")
    if reset := parse_time(stamp):
        return reset.timestamp() + stamp.isdecimal() - now  # whole seconds are rounded down
    return 0


def _http_date(stamp: str) -> float | None:
    try:
        return parsedate_to_datetime(stamp).timestamp()
    except (ValueError, OverflowError):
        return None
