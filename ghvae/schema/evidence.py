"""What explains an event."""

from ghvae.schema.column import EVENT_ID, TOPIC, Column, Table

EVIDENCE = Table(
    "drift_evidence",
    "One row an event and item that explains it.",
    ("event_id", "kind", "rank"),
    (
        EVENT_ID,
        TOPIC,
        Column("kind", "VARCHAR", "verdict, term, post, campaign, distribution or overall."),
        Column("rank", "INTEGER", "Order within the kind, 1 first."),
        Column("item", "VARCHAR", "The verdict, the term, the post's text, or what is measured."),
        Column(
            "before", "DOUBLE", "The item's share of posts before the event; overall: its value."
        ),
        Column(
            "during", "DOUBLE", "The same during the event; for a post, its near-copies' share."
        ),
        Column("sentiment", "DOUBLE", "Sentiment of the post, or the mean of the item's posts."),
        Column("of_change", "DOUBLE", "Share of the change that goes without the item's posts."),
        Column("post_id", "VARCHAR", "For a post, its id in posts."),
    ),
)
