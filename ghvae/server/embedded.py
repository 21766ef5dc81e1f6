"""The Prefect server that a command starts for itself when none is running.

Prefect's own ephemeral server starts only once a flow is called, and outlives a killed parent.
This is the same application, started while the command still checks its files and loads its own.
"""

import atexit
import gc
import os
import select
import socket
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path
from typing import Any

from ghvae.server import database

STARTUP_SECONDS = 600
FIRST_RETRY_SECONDS = 0.05  # four times that at each of a client's five retries: 17 s in all

# FastAPI prepares each group of routes when a request first passes it, so a flow's go first.
_USED_BY_FLOWS = ("/flows", "/flow_runs", "/task_runs", "/logs", "/artifacts", "/events")


class Server:
    """It starts loading at once, but leaves the folder alone until `open` is called."""

    def __init__(self, folder: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
            variables = database.variables(folder) | {
                "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
                "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": origin,
                "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
                "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.5",
                "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
                "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",  # automations need `serve`
                "PREFECT_UI_ENABLED": "false",
            }
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(listener.fileno()), str(folder)],
                env={"PREFECT_HOME": str(folder), **os.environ, **variables},
                pass_fds=[listener.fileno()],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # after Ctrl-C, the flow still has its state to report
            )
        self.url = f"{origin}/api"
        atexit.register(self.stop)  # registered first, so it runs after Prefect's own

    def open(self) -> str:
        """Return the API's address at once. Calls to it wait until the server is up."""
        assert self._process.stdin
        if self._process.poll() is None:
            self._process.stdin.write(b"\n")
        return self.url

    def is_starting(self) -> bool:
        assert self._process.stdout
        return not select.select([self._process.stdout], [], [], 0)[0]

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._process.communicate()


def _serve(listener: socket.socket, folder: Path) -> None:
    may_open = threading.Event()
    threading.Thread(target=_follow_parent, args=[may_open], daemon=True).start()
    gc.disable()  # collecting during these imports takes seconds and frees little
    import uvicorn
    from prefect.server.api import server

    server.API_ROUTERS = sorted(server.API_ROUTERS, key=lambda r: r.prefix not in _USED_BY_FLOWS)
    app = server.create_app(ephemeral=True)
    may_open.wait()
    database.create(folder)
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    os.write(1, b"\n")
    os.dup2(2, 1)  # nobody reads on, and a full pipe would stop the server
    uvicorn.Server(uvicorn.Config(_with_quick_retries(app), log_level="critical")).run([listener])


def _with_quick_retries(app: Any) -> Any:
    """Prefect answers 503 when two writes meet in SQLite, and a client then sleeps 2 s or more."""
    refusals: Counter[str] = Counter()

    async def handle(scope: Any, receive: Any, send: Any) -> None:
        async def answer(message: Any) -> None:
            if message.get("status") == 503:
                pause = FIRST_RETRY_SECONDS * 4 ** min(refusals[scope["path"]], 4)
                message["headers"] = [*message["headers"], (b"retry-after", b"%.2f" % pause)]
                refusals[scope["path"]] += 1
            elif "status" in message:
                del refusals[scope["path"]]
            await send(message)

        await app(scope, receive, answer)

    return handle


def _follow_parent(may_open: threading.Event) -> None:
    """The kernel closes our input when the parent ends, however it ends."""
    while os.read(0, 1):
        may_open.set()
    os._exit(0)


if __name__ == "__main__":
    try:
        _serve(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]))
    finally:
        os._exit(1)  # the database's threads would keep a failed server, and its port, alive
