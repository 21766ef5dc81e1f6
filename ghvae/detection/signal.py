"""What a signal reports. Findings of one incident, from any signals, become one event.

A signal is a folder here that does no I/O, and a module of `steps/score` with two functions:
`score` judges the days that are due, and `findings` gives rows of this schema.
"""

import polars as pl

from ghvae.detection.tables import EVENTS

# The last four may be left out, and so may a surge's direction, size and summary, which are
# measured on the whole event. `latest_day` is the latest so far, and `term` one that burst.
FINDINGS = pl.Schema(
    {
        **EVENTS.polars("topic", "started_on", "detected_on", "ended_on", "kind", "direction"),
        **EVENTS.polars("size", "p_value", "summary", "alarmed_at", "signals"),
        "latest_day": pl.Date(),
        "term": pl.String(),
    }
)
