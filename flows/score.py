"""Windows and models in, drift scores and events out."""

from ghvae.flows.cluster import workers_at
from ghvae.flows.pipeline import run_stages
from ghvae.flows.shared import flow, run_of, step
from ghvae.run import Run


@flow
def score(home: str) -> Run:
    """Score the closed days that are new or whose posts have changed."""
    with run_of(home, "score") as run, workers_at(run.settings.dask_address) as workers:
        run_stages(run, ["adopt", "score_days"], workers=workers, step=step)
    return run
