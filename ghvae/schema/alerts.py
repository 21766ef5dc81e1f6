"""What is sent to other systems."""

from ghvae.schema.column import Column, Table

ALERTS = Table(
    "alerts",
    "One row an alert: the outbox.",
    ("key",),
    (
        Column("key", "VARCHAR", "The alert's id; each is sent once."),
        Column("kind", "VARCHAR", "event, failure or silence."),
        Column("subject", "VARCHAR", "The event's id, the failed flow or the silent source."),
        Column("topic", "VARCHAR", "For an event, its topic."),
        Column("started_on", "DATE", "For an event, its first day when it was queued."),
        Column("detected_on", "DATE", "For an event, its day of detection when it was queued."),
        Column("message", "VARCHAR", "For a failure, its error. Others are written at delivery."),
        Column("status", "VARCHAR", "pending, sent, or dropped before every destination had it."),
        Column("created_at", "TIMESTAMPTZ", "When it was queued."),
        Column("attempts", "INTEGER", "Deliveries tried."),
        Column("delivered_to", "VARCHAR[]", "Digests of the destinations that took it."),
        Column("delivered_at", "TIMESTAMPTZ", "When the last destination took it."),
        Column("last_error", "VARCHAR", "Why the latest delivery failed."),
    ),
)
