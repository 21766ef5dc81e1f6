"""What `mark` and `topics` share: a change and the scores that follow from it, in one commit."""

from collections.abc import Iterator
from contextlib import contextmanager

from ghvae.steps.build import build_tables
from ghvae.steps.run import Run
from ghvae.steps.score.days import score_days
from ghvae.store.transaction import Transaction


@contextmanager
def change(run: Run) -> Iterator[Transaction]:
    with run.home.one_commit():
        with run.home.writing() as db:
            yield db
        build_tables(run)
        score_days(run)
