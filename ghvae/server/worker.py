"""The process that runs the scheduled flows, one at a time, as they fall due.

Prefect's own runner starts a process for each run, so every poll would load torch and the encoder
again. This one stays between polls. It ends after any other flow, which frees that flow's memory.
"""

import gc
import importlib
import json
import logging
import sys
import time
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.engine import handle_engine_signals
from prefect.flow_engine import run_flow

from ghvae.config import load_settings
from ghvae.errors import GhvaeError
from ghvae.flows.upkeep import Upkeep
from ghvae.sentiment.encoder import load_encoder
from ghvae.store.home import Home

log = logging.getLogger(__name__)

QUERY_SECONDS, RETRY_SECONDS = 2, 10


def work(home: Path, ids: dict[str, UUID]) -> None:
    _load_ahead(home)
    name = "ingest"
    while name == "ingest":
        name, run = _next_run(ids)
        flow = getattr(importlib.import_module(f"ghvae.flows.{name}"), name)
        with handle_engine_signals(run.id):
            run_flow(flow, flow_run=run, return_type="state")


def _load_ahead(home: Path) -> None:
    for module in ("ghvae.flows.ingest", "ghvae.detection.step"):
        importlib.import_module(module)
    with suppress(GhvaeError), Home(home).reading() as db:  # a run meets it again, and tells
        if db.count("vectors"):
            load_encoder(load_settings(home).encoder)
    gc.freeze()  # or every full collection would go through the libraries


def _next_run(ids: dict[str, UUID]) -> tuple[str, FlowRun]:
    while True:
        try:
            with get_client(sync_client=True) as client:
                upkeep = Upkeep(client, ids)
                upkeep.end_unfinished()
                while not (taken := upkeep.take()):
                    time.sleep(QUERY_SECONDS)
                return taken
        except Exception as error:  # mostly a server that is restarting
            log.warning("No run could be taken from Prefect (%s).", type(error).__name__)
            time.sleep(RETRY_SECONDS)


if __name__ == "__main__":
    work(Path(sys.argv[1]), {flow: UUID(text) for flow, text in json.loads(sys.argv[2]).items()})
