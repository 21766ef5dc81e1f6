"""Which stored verdicts are judged again, and which are kept because that is no longer possible."""

import polars as pl

from ghvae import sql
from ghvae.store.transaction import Transaction


def note_kept(db: Transaction) -> None:
    """Make the table `kept`: the days that keep their verdicts. Call it before adding any."""
    db.execute(f"create temp table if not exists kept as {sql.relation('detection/kept')}")


def delete_stale(db: Transaction, table: str, plan: pl.DataFrame) -> None:
    """Delete all but each topic's days before its `start`, and those in the table `kept`."""
    db.delete(table, f"{stale(table)} and (topic, day) not in (from kept)", plan=plan)


def stale(table: str) -> str:
    own = f"plan.topic = {table}.topic"
    return f"not exists (from plan where {own} and day >= first_day and day < start)"
