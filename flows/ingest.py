"""Files and configured sources in, posts out."""

from collections.abc import Sequence
from typing import Any

from ghvae.config import settings_from
from ghvae.flows.cluster import workers_at
from ghvae.flows.shared import flow, run_of, step
from ghvae.sources.options import ReadOptions
from ghvae.steps.build import build_tables
from ghvae.steps.ingest.files import ingest_paths
from ghvae.steps.ingest.poll import poll_source
from ghvae.steps.run import Run
from ghvae.steps.score.days import judge_hours


@flow
def ingest(home: str, paths: Sequence[str] = (), options: dict[str, Any] | None = None) -> Run:
    """Store the posts of the paths, read with `options`, and of the home's sources.

    Run by itself, it also judges the hours up to now, and alerts.
    """
    with run_of(home, "ingest") as run, workers_at(run.settings.dask_address) as workers:
        if paths:
            step(ingest_paths)(run, paths, settings_from(options or {}, ReadOptions), workers)
        for source in run.settings.sources:
            step(poll_source)(run, source, workers)
        if run.flow == "ingest":  # the daily flow goes on to do this, and more
            step(build_tables)(run)
            step(judge_hours)(run)
    return run
