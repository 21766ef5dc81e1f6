"""The home will gain surges in days that it has scored. They are history, and must not alert."""

from ghvae.store.judged_days import note_judged_days
from ghvae.store.transaction import Transaction

FORMAT = 2


def migrate(db: Transaction) -> None:
    note_judged_days(db)
