"""The Prefect server that a command starts for itself when none is running.

Prefect's own ephemeral server starts only once a flow is called, and outlives a killed parent.
This is the same application, started while the command still loads torch and MLflow.
"""

import asyncio
import atexit
import gc
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STARTUP_SECONDS = 600


def start() -> str:
    """Return the API's address at once. Calls to it wait until the server is up."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        variables = {
            "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
            "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": origin,
            "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
            "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "0.5",
            "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
            "PREFECT_UI_ENABLED": "false",
        }
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            env=os.environ | variables,
            pass_fds=[listener.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # after Ctrl-C, the flow still has its state to report
        )
    atexit.register(server.communicate)  # registered first, so it runs after Prefect's own
    return f"{origin}/api"


@contextmanager
def creating_database(folder: Path) -> Iterator[None]:
    """Start Prefect's database afresh if its first migrations were cut short: it never opens."""
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = folder / ".creating"
    if unfinished.exists() or not (folder / "prefect.db").exists():
        unfinished.touch()
        for leftover in folder.glob("prefect.db*"):
            leftover.unlink()
    yield
    unfinished.unlink(missing_ok=True)


def _serve(listener: socket.socket) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.disable()  # collecting during these imports takes seconds and frees little
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.server.database import provide_database_interface

    app = create_app(ephemeral=True)

    async def run() -> None:
        with creating_database(Path(os.environ["PREFECT_HOME"])):
            await provide_database_interface().create_db()
        gc.enable()
        await uvicorn.Server(uvicorn.Config(app, log_level="critical")).serve([listener])

    asyncio.run(run())


def _exit_with_parent() -> None:
    """The kernel closes our input when the parent ends, however it ends."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    try:
        _serve(socket.socket(fileno=int(sys.argv[1])))
    finally:
        os._exit(1)  # the database's threads would keep a failed server, and its port, alive
