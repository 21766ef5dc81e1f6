"""Windows and models in, drift scores and events out."""

from ghvae.flows.shared import flow, run_of, step
from ghvae.steps.run import Run


@flow
def score(home: str) -> Run:
    """Score the closed days that are new or whose posts have changed."""
    from ghvae.steps.retrain.train import follow_alias
    from ghvae.steps.score.days import score_days

    with run_of(home, "score") as run:
        if run.flow == "score":
            step(follow_alias)(run)
        step(score_days)(run)
    return run
