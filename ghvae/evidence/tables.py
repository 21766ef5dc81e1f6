"""What explains an event."""

from ghvae.store.schema import EVENT_ID, TOPIC, Column, Table

EVIDENCE = Table(
    "drift_evidence",
    "One row an event and item that explains it.",
    ("event_id", "kind", "rank"),
    (
        EVENT_ID,
        TOPIC,
        Column(
            "kind",
            "VARCHAR",
            "title, theme, slice, term, post, reach, verdict, campaign, rule, distribution or "
            "overall.",
        ),
        Column("rank", "INTEGER", "Order within the kind, 1 first."),
        Column(
            "item",
            "VARCHAR",
            "The title, `column = value`, term, post's text, verdict or rule, or what is measured.",
        ),
        Column(
            "before", "DOUBLE", "The item's share of posts before the event; overall: its value."
        ),
        Column(
            "during", "DOUBLE", "The same during the event; for a post, its near-copies' share."
        ),
        Column("sentiment", "DOUBLE", "Sentiment of the post, or the mean of the item's posts."),
        Column("of_change", "DOUBLE", "Share of the change that goes without the item's posts."),
        Column("post_id", "VARCHAR", "The id in posts of the post that is quoted."),
        Column("item_posts", "BIGINT", "A theme's or slice's posts, estimated from the sample."),
        Column("example", "VARCHAR", "For a theme, the text of its typical post."),
        Column("post_url", "VARCHAR", "The address of the post that `post_id` names."),
        Column("post_reach", "BIGINT", "That post's reach."),
        Column("changed", "VARCHAR", "For a slice, what changed: mood, share or both."),
        Column("sentiment_before", "DOUBLE", "For a slice, its mean sentiment before the event."),
        Column("theme_id", "VARCHAR", "For a theme, its id in themes."),
    ),
)
