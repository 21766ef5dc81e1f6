"""The columns that explain an event."""

from ghvae.schema import Column

EVIDENCE = (
    Column("kind", "VARCHAR", "What the item is: term, post, campaign or distribution."),
    Column("rank", "INTEGER", "Order within the kind, 1 first."),
    Column("item", "VARCHAR", "The term, the post's text, or the name of the measure."),
    Column("before", "DOUBLE", "The item's share of posts before the event."),
    Column("during", "DOUBLE", "The item's share of posts during the event."),
    Column("post_id", "VARCHAR", "For a post, its id in posts."),
)
