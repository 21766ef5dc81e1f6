"""The whole pipeline."""

from collections.abc import Sequence
from typing import Any

from ghvae.config import settings_from
from ghvae.flows.cluster import workers_at
from ghvae.flows.pipeline import run_stages
from ghvae.flows.shared import flow, run_of, step
from ghvae.readers.options import ReadOptions
from ghvae.run import Run


@flow
def daily(
    home: str,
    paths: Sequence[str] = (),
    options: dict[str, Any] | None = None,
    scheduled: bool = False,
) -> Run:
    """Ingest, build, train if due, score and publish. On a schedule, `retrain` has its own."""
    with run_of(home, "daily") as run, workers_at(run.settings.dask_address) as workers:
        run_stages(
            run,
            ["ingest", "build", "adopt", "train", "score_days"],
            paths=paths,
            options=settings_from(options or {}, ReadOptions),
            train_when="catch-up" if scheduled else "due",
            workers=workers,
            step=step,
        )
    return run
