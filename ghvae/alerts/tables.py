"""What is sent to other systems."""

from ghvae.store.schema import TOPIC, Column, Table

ALERTS = Table(
    "alerts",
    "One row an alert: the outbox.",
    ("key",),
    (
        Column("key", "VARCHAR", "The alert's id; each is sent once."),
        Column(
            "kind",
            "VARCHAR",
            "event, escalation, recovery, correction, withdrawal, digest, failure or silence.",
        ),
        Column("subject", "VARCHAR", "The event's id, the week's last day, a flow or a source."),
        Column("topic", "VARCHAR", "For an event, its topic."),
        Column("started_on", "DATE", "For an event, its first day when it was sent."),
        Column("detected_on", "DATE", "For an event, its day of detection when it was sent."),
        Column("message", "VARCHAR", "For a failure, its error. Others are written at delivery."),
        Column("status", "VARCHAR", "pending, sent, or dropped before every destination had it."),
        Column("created_at", "TIMESTAMPTZ", "When it was queued."),
        Column("attempts", "INTEGER", "Deliveries tried."),
        Column("delivered_to", "VARCHAR[]", "Digests of the destinations that took it."),
        Column("delivered_at", "TIMESTAMPTZ", "When the last destination took it."),
        Column("last_error", "VARCHAR", "Why the latest delivery failed."),
        Column("event_kind", "VARCHAR", "For an event, its kind when it was sent."),
        Column("event_direction", "VARCHAR", "For an event, its direction when it was sent."),
        Column("severity", "DOUBLE", "For an event, its severity when it was sent."),
        Column("worst_hour", "DOUBLE", "No longer filled: escalations go by severity alone."),
        Column("withheld_from", "VARCHAR[]", "Digests of the destinations that it did not match."),
        Column("event_state", "VARCHAR", "For an event, its state when it was sent."),
        Column("theme_id", "VARCHAR", "For an event, its theme when it was sent."),
    ),
)

JUDGED_DAYS = Table(
    "judged_days",
    "One row a topic that was scored before the latest upgrade or rescore.",
    ("topic",),
    (TOPIC, Column("judged_through", "DATE", "Alarms found later on days to this one are old.")),
    published=False,
)
