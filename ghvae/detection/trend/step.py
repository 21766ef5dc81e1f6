"""Slow trends as a signal. They are followed as the mood's days are scored."""

from datetime import date

import polars as pl

from ghvae.detection.trend.events import find_trends
from ghvae.store.transaction import Transaction


def findings(db: Transaction, reach: pl.DataFrame) -> pl.DataFrame:
    """The trends that are open, or that closed on or after each topic's day in `reach`."""
    since: date = min(reach["reach"])
    weeks = db.frame(
        f"select topic, day, trend_state from {db.source('drift_scores', since)} "
        "join reach using (topic) where day >= reach.reach and trend_state is not null",
        reach=reach,
    )
    return find_trends(weeks)
