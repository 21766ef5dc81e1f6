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
from pathlib import Path

from ghvae.environment import HOST, USER
from ghvae.errors import GhvaeError
from ghvae.server import prefect_server
from ghvae.store.private import UMASK, secret

STARTUP_SECONDS = 600


class Server:
    """It starts loading at once, but leaves the home alone until `open` is called."""

    def __init__(self, home: Path) -> None:
        self._home, self._folder = home, prefect_server.folder_of(home)
        with socket.create_server((HOST, 0)) as listener:
            self._url = f"http://{HOST}:{listener.getsockname()[1]}/api"
            variables = prefect_server.variables(home) | {
                "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
                "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
                "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.5",
                "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
                "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",  # automations need `serve`
                "PREFECT_UI_ENABLED": "false",
            }
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(listener.fileno()), str(home)],
                env={"PREFECT_HOME": str(self._folder), **os.environ, **variables},
                pass_fds=[listener.fileno()],
                umask=UMASK,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # after Ctrl-C, the flow still has its state to report
            )
        atexit.register(self.stop)  # registered first, so it runs after Prefect's own

    def open(self) -> dict[str, str]:
        """Return at once, with the variables that a client needs."""
        assert self._process.stdin
        credentials = f"{USER}:{secret(self._home)}"
        if self._process.poll() is None:
            self._process.stdin.write(b"\n")
        return {
            "PREFECT_API_URL": self._url,
            "PREFECT_API_AUTH_STRING": credentials,
            "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
        }

    def is_starting(self, after_seconds: float = 0) -> bool:
        assert self._process.stdout
        return not select.select([self._process.stdout], [], [], after_seconds)[0]

    def wait(self) -> None:
        assert self._process.stdout
        if self.is_starting(STARTUP_SECONDS) or not self._process.stdout.read(1):
            raise GhvaeError(
                "The embedded Prefect server did not start. Its database may be damaged: delete "
                f"{self._folder}, which holds no post or score, and run again."
            )

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._process.communicate()


def _serve(listener: socket.socket, home: Path) -> None:
    may_open = threading.Event()
    threading.Thread(target=_follow_parent, args=[may_open], daemon=True).start()
    ready = os.dup(1)
    os.dup2(2, 1)  # nobody reads what else is printed, and a full pipe would stop the server
    gc.disable()  # collecting during these imports frees little, and takes a sixth of the start
    from prefect.server.api.server import create_app

    from ghvae.server import guard

    with prefect_server.without_own_password():
        app = create_app(ephemeral=True)
        gc.freeze()
        gc.enable()
        may_open.wait()
        app = prefect_server.on_database(app, home, lambda: os.write(ready, b"\n"))
        guard.run(app, listener, secret(home), lifespan="on")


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
