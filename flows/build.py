"""Posts in, segments and windows out."""

from ghvae.flows.shared import flow, run_of, step
from ghvae.steps.build import build_tables
from ghvae.steps.run import Run


@flow
def build(home: str) -> Run:
    """Build the segments and windows of the days whose posts have changed."""
    with run_of(home, "build") as run:
        step(build_tables)(run)
    return run
