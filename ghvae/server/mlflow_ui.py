"""The child of `serve` that shows MLflow's UI: started by a visit, and ended when visits stop."""

import socket
import sys
from pathlib import Path

from ghvae.server import guard
from ghvae.server.idle import ending_when_idle
from ghvae.store.private import secret
from ghvae.tracking.ui import application

if __name__ == "__main__":
    listener, home = socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2])
    guard.run(ending_when_idle(application(home)), listener, secret(home))
