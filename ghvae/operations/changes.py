"""A change to a home and the scores that follow from it, in one commit."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from ghvae.steps.build import build_tables
from ghvae.steps.run import Run
from ghvae.steps.score.days import score_days
from ghvae.store.home import Home
from ghvae.store.transaction import Transaction

EVENTS_NAMED = 5


@contextmanager
def change(run: Run) -> Iterator[Transaction]:
    """The events that it withdraws and finds are told in the run's notes."""
    with run.home.one_commit():
        before = _events(run.home)
        with run.home.writing() as db:
            run.check_zone(db)
            yield db
        build_tables(run)
        score_days(run)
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
