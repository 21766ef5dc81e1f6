"""The child of `serve` that shows the report: started by a visit, and ended when visits stop."""

import socket
import sys
from pathlib import Path

from ghvae.server import guard
from ghvae.server.idle import ending_when_idle
from ghvae.server.live.app import application
from ghvae.server.live.jobs import Jobs
from ghvae.store.private import secret

if __name__ == "__main__":
    descriptor, folder, prefect, mlflow = sys.argv[1:]
    home, jobs = Path(folder), Jobs()
    tools = {"Prefect": prefect, "MLflow": mlflow}
    app = application(home, {name: url for name, url in tools.items() if url}, jobs)
    listener = socket.socket(fileno=int(descriptor))
    guard.run(ending_when_idle(app, is_busy=lambda: jobs.waiting > 0), listener, secret(home))
