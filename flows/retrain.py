"""Segments in, model versions out."""

from typing import Literal

from ghvae.flows.shared import flow, run_of, step
from ghvae.steps.build import build_tables
from ghvae.steps.run import Run


@flow
def retrain(home: str, when: Literal["now", "new-data", "due", "catch-up"] = "new-data") -> Run:
    """Train a challenger, which becomes champion if it is no worse on held-out days."""
    # Imported here, so that an hourly ingest and the scheduler load neither torch nor MLflow.
    from ghvae.steps.retrain.train import due_trainings, follow_alias, train

    with run_of(home, "retrain") as run:
        if run.flow == "retrain":
            step(build_tables)(run)
        step(follow_alias)(run)
        for through in due_trainings(run, when):
            step(train)(run, through)
    return run
