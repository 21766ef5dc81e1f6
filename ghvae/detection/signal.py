"""What a signal is. Findings of one incident, from any signals, become one event."""

from typing import Protocol

import polars as pl

from ghvae.detection.tables import EVENTS
from ghvae.store.transaction import Transaction

FINDINGS = pl.Schema(
    {
        **EVENTS.polars("topic", "started_on", "detected_on", "ended_on", "kind", "p_value"),
        # The rest may be left out. A surge's direction and size are then measured on its days.
        **EVENTS.polars("direction", "size", "alarmed_at", "latest_day", "signals"),
        "lasted": pl.Boolean(),  # it ended as the new normal, and not by recovering
        # A finding about one thing, and not about the whole topic, has these too.
        "about": pl.String(),  # equal for findings about the same thing; never stored
        "words": pl.List(pl.String),  # those that rose, best first; never stored
        **EVENTS.polars("post_ids", "posts_about", "expected_about", "theme_id", "title"),
    }
)


class Signal(Protocol):
    """A module that is listed in `events.find.SIGNALS`."""

    def findings(self, db: Transaction, reach: pl.DataFrame) -> pl.DataFrame:
        """Rows of FINDINGS: for each `topic` in `reach`, those from its day `reach` on."""
        ...
