"""What the build makes of the posts."""

from ghvae.store.schema import DAY, TOPIC, Column, Table

SEGMENTS = Table(
    "segments",
    "One row a topic and day with posts that no rule excludes.",
    ("topic", "day"),
    (
        TOPIC,
        DAY,
        Column("n_posts", "BIGINT", "Posts, with or without sentiment."),
        Column("n_scored", "BIGINT", "Posts with sentiment."),
        Column("sum_polarity", "DOUBLE", "Sum of sentiment."),
        Column("sum_intensity", "DOUBLE", "Sum of intensity."),
        Column("sum_polarity_sq", "DOUBLE", "Sum of squared sentiment."),
        Column("sum_intensity_sq", "DOUBLE", "Sum of squared intensity."),
        Column("sum_cross", "DOUBLE", "Sum of sentiment times intensity."),
        Column("frozen", "BOOLEAN", "Its text was gone when the topic's scorer changed."),
        Column("usable", "BOOLEAN", "It has min_posts with sentiment, is whole and not frozen."),
        Column("hour_bits", "INTEGER", "Bit h is set if it has a post in hour h of UTC."),
        Column("incomplete", "BOOLEAN", "Hours that usually have many posts are missing."),
    ),
)

TOPICS = Table(
    "topics",
    "One row a topic.",
    ("topic",),
    (
        TOPIC,
        Column("scorer", "VARCHAR", "The topic's one source of sentiment."),
        Column("scorer_version", "VARCHAR", "Its version, kept until `ghvae rescore`."),
        Column("scale", "VARCHAR", "How its own scores or labels map on to sentiment."),
        Column("first_day", "DATE", "Its first day with posts, strays aside."),
        Column("last_day", "DATE", "Its last day with posts, strays and the future aside."),
        Column("built_through", "DATE", "The last day with a window."),
        Column("scored_through", "DATE", "The last day whose score is up to date."),
        Column("retired", "BOOLEAN", "It has ended while others go on, and gains no rows."),
    ),
)
