"""Windows and models in, drift scores and events out."""

from ghvae.flows.pipeline import run_stages
from ghvae.flows.shared import flow, run_of, step
from ghvae.run import Run


@flow
def score(home: str) -> Run:
    """Score the closed days that are new or whose posts have changed."""
    with run_of(home, "score") as run:
        run_stages(run, ["adopt", "score_days"], step=step)
    return run
