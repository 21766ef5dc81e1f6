"""The whole pipeline."""

from collections.abc import Sequence
from typing import Any

from ghvae.flows.build import build
from ghvae.flows.ingest import ingest
from ghvae.flows.retrain import retrain
from ghvae.flows.score import score
from ghvae.flows.shared import flow, run_of
from ghvae.steps.run import Run


@flow
def daily(
    home: str,
    paths: Sequence[str] = (),
    options: dict[str, Any] | None = None,
    scheduled: bool = False,
) -> Run:
    """Ingest, build, train if due, score and publish. On a schedule, `retrain` has its own."""
    with run_of(home, "daily") as run:
        ingest(home, paths, options)
        build(home)
        retrain(home, "catch-up" if scheduled else "due")
        score(home)
    return run
