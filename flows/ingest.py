"""Files and configured sources in; posts and the alarms of the latest hours out."""

from collections.abc import Sequence
from typing import Any

from ghvae.config import settings_from
from ghvae.flows.cluster import workers_at
from ghvae.flows.pipeline import run_stages
from ghvae.flows.shared import flow, run_of, step
from ghvae.readers.options import ReadOptions
from ghvae.run import Run


@flow
def ingest(home: str, paths: Sequence[str] = (), options: dict[str, Any] | None = None) -> Run:
    """Store the posts of the paths and of the home's sources, and score the hours up to now."""
    with run_of(home, "ingest") as run, workers_at(run.settings.dask_address) as workers:
        run_stages(
            run,
            ["ingest", "build", "adopt", "score_hours"],
            paths=paths,
            options=settings_from(options or {}, ReadOptions),
            workers=workers,
            step=step,
        )
    return run
