"""End a server that nobody visits. `serve` keeps its port, and starts it again on a visit."""

import os
import threading
import time
from collections.abc import Callable

from starlette.types import ASGIApp, Receive, Scope, Send

IDLE_SECONDS = 15 * 60


def ending_when_idle(app: ASGIApp, is_busy: Callable[[], bool] = lambda: False) -> ASGIApp:
    answered_at = time.monotonic()

    async def timed(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal answered_at
        await app(scope, receive, send)
        answered_at = time.monotonic()

    def end_when_idle() -> None:
        """A server that hangs answers nothing either, and so is also replaced."""
        while (left := answered_at + IDLE_SECONDS - time.monotonic()) > 0 or is_busy():
            time.sleep(max(left, 1))
        os._exit(0)

    threading.Thread(target=end_when_idle, daemon=True).start()
    return timed
