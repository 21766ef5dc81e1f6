"""What polls could not read."""

from ghvae.store.schema import TOPIC, Column, Table

GAPS = Table(
    "gaps",
    "One row a stretch of time that a source's polls have not been able to read.",
    ("source", "started_at"),
    (
        Column("source", "VARCHAR", "The source's name."),
        TOPIC,
        Column("started_at", "TIMESTAMPTZ", "Posts are missing from this time."),
        Column("ended_at", "TIMESTAMPTZ", "They are missing until this one."),
    ),
)
