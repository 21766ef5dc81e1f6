"""Posts in, segments and windows out."""

from ghvae.flows.pipeline import run_stages
from ghvae.flows.shared import flow, run_of, step
from ghvae.run import Run


@flow
def build(home: str) -> Run:
    """Build the segments and windows of the days whose posts have changed."""
    with run_of(home, "build") as run:
        run_stages(run, ["build", "adopt"], step=step)
    return run
