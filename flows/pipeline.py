"""The order of the steps. Every flow, command and notebook function runs them from here.

Nothing here imports Prefect: a flow passes `step`, which makes a task of each function.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import polars as pl

from ghvae.connectors.step import poll_source
from ghvae.ingest.files import ingest_paths
from ghvae.readers.options import ReadOptions
from ghvae.run import Run
from ghvae.segments.step import build_tables
from ghvae.sentiment.vectors import embed_posts
from ghvae.store.home import Home
from ghvae.themes.step import update_themes
from ghvae.workers import Workers, locally

Stage = Literal["ingest", "build", "adopt", "train", "score_hours", "score_days"]
TrainWhen = Literal["now", "new-data", "due", "catch-up"]

EVENTS_NAMED = 5


def run_stages(
    run: Run,
    stages: Collection[Stage],
    *,
    paths: Sequence[str] = (),
    options: ReadOptions | None = None,
    train_when: TrainWhen = "due",
    workers: Workers = locally,
    step: Callable[[Callable[..., Any]], Callable[..., Any]] = lambda work: work,
) -> None:
    """Run the chosen stages. Each imports what it needs, so a poll loads no MLflow."""
    if "ingest" in stages:
        if paths:
            step(ingest_paths)(run, paths, options or ReadOptions(), workers)
        for source in run.settings.sources:
            step(poll_source)(run, source, workers)
    if "build" in stages:
        step(build_tables)(run)
        step(embed_posts)(run, workers)
        step(update_themes)(run, workers)
    if "adopt" in stages:
        from ghvae.tracking.alias import follow_alias

        step(follow_alias)(run)
    if "train" in stages:
        from ghvae.tracking.retrain import due_trainings, train

        for through in due_trainings(run, train_when):
            step(train)(run, through)
    if "score_hours" in stages:
        from ghvae.detection.step import score_hours

        step(score_hours)(run, workers)
    if "score_days" in stages:
        from ghvae.detection.step import score_days

        step(score_days)(run, workers)


def update(run: Run) -> None:
    """Bring every result up to date with the stored posts."""
    run_stages(run, ["build", "score_days"])


@contextmanager
def changing(run: Run) -> Iterator[None]:
    """Commit a change to the home together with the results that follow from it.

    The events that it withdraws and finds are told in the run's notes.
    """
    with run.home.one_commit():
        before = _events(run.home)
        yield
        update(run)
        after = _events(run.home)
    for what, these, others in (("withdrawn", before, after), ("found", after, before)):
        if len(events := these.join(others, on="event_id", how="anti", maintain_order="left")):
            run.notes.append(f"Events {what}: {len(events):,}")
            run.notes += [
                f"  {event_id} in {topic}: {summary}"
                for event_id, topic, summary in events.head(EVENTS_NAMED).rows()
            ]


def _events(home: Home) -> pl.DataFrame:
    with home.reading() as db:
        return db.frame(
            "select event_id, topic, summary from drift_events order by started_on desc, topic"
        )
