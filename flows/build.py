"""Posts in, segments and windows out."""

from ghvae.flows.cluster import workers_at
from ghvae.flows.pipeline import run_stages
from ghvae.flows.shared import flow, run_of, step
from ghvae.run import Run


@flow
def build(home: str) -> Run:
    """Build the segments and windows of the days whose posts have changed."""
    with run_of(home, "build") as run, workers_at(run.settings.dask_address) as workers:
        run_stages(run, ["build", "adopt"], workers=workers, step=step)
    return run
