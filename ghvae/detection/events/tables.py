"""What people have said about events and days."""

from ghvae.store.schema import DAY, EVENT_ID, TOPIC, Column, Table

MARKS = Table(
    "marks",
    "One row an event that a person has marked. If the event is withdrawn, the mark stays, and "
    "passes to any that is found on its days.",
    ("event_id",),
    (
        EVENT_ID,
        TOPIC,
        Column("mark", "VARCHAR", "What the person found: real, false-alarm or expected."),
        Column("note", "VARCHAR", "That person's note."),
        Column("started_on", "DATE", "The first day that the mark covers."),
        Column("ended_on", "DATE", "The last; NULL while the event is open."),
        Column("event_kind", "VARCHAR", "The event's kind. The mark of a trend holds no days."),
        Column("marked_at", "TIMESTAMPTZ", "When the mark was made."),
        Column("theme_id", "VARCHAR", "The event's theme. The mark passes to no other theme's."),
    ),
)

MARKED_DAYS = Table(
    "marked_days",
    "One row a topic and day that is a known day, or part of a marked event.",
    ("topic", "day"),
    (
        TOPIC,
        DAY,
        Column("learn", "BOOLEAN", "True: an ordinary day, even if it alarmed. False: never one."),
        Column("alert", "BOOLEAN", "False on a known day."),
        Column("note", "VARCHAR", "The note of the known day, else of the mark."),
    ),
    published=False,
)
