"""The child of `serve` that shows MLflow's UI: started by a visit, and ended when visits stop."""

import os
import socket
import sys
import threading
import time
from pathlib import Path
from typing import Any

from ghvae.server import guard
from ghvae.store.private import secret
from ghvae.tracking.ui import application

IDLE_SECONDS = 15 * 60


def _serve(listener: socket.socket, home: Path) -> None:
    app = application(home)
    answered_at = time.monotonic()

    async def timed(scope: Any, receive: Any, send: Any) -> None:
        nonlocal answered_at
        await app(scope, receive, send)
        answered_at = time.monotonic()

    def end_when_idle() -> None:
        """A server that hangs answers nothing either, and so is also replaced."""
        while (left := answered_at + IDLE_SECONDS - time.monotonic()) > 0:
            time.sleep(left)
        os._exit(0)

    threading.Thread(target=end_when_idle, daemon=True).start()
    guard.run(timed, listener, secret(home))


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]))
