"""Segments in, model versions out."""

from ghvae.flows.pipeline import TrainWhen, run_stages
from ghvae.flows.shared import flow, run_of, step
from ghvae.run import Run


@flow
def retrain(home: str, when: TrainWhen = "new-data") -> Run:
    """Train a challenger, which becomes champion if it passes the gate on held-out days."""
    with run_of(home, "retrain") as run:
        run_stages(run, ["build", "adopt", "train"], train_when=when, step=step)
    return run
