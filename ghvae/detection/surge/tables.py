"""Counts of posts by hour, and the verdict on them."""

from ghvae.store.schema import DAY, TOPIC, Column, Table

SURGE_COLUMNS = (
    Column("n_negative", "BIGINT", "Posts on the day with a sentiment below -0.05."),
    Column("expected_posts", "DOUBLE", "The posts that were expected on the day."),
    Column("expected_negative", "DOUBLE", "The negative posts that were expected on the day."),
    Column("surge_p_value", "DOUBLE", "The share of ordinary days with an hour as surprising."),
    Column(
        "alarm_negative",
        "BIGINT",
        "About the fewest negative posts that would have been a surge; without sentiment, posts.",
    ),
)

DAYS = Table(
    "surge_days",
    "One row a topic and day, today's included: what judging the next hours starts from.",
    ("topic", "day"),
    (
        TOPIC,
        DAY,
        Column("hourly_posts", "INTEGER[]", "Posts in each hour of the home's clock."),
        Column("hourly_negative", "INTEGER[]", "Negative posts in each hour."),
        Column("n_posts", "BIGINT", "Posts."),
        Column("n_negative", "BIGINT", "Negative posts."),
        Column("n_scored", "BIGINT", "Posts with sentiment."),
        Column("n_undated", "BIGINT", "Posts at the stroke of midnight, taken to have no time."),
        Column("n_undated_negative", "BIGINT", "The negative ones among them."),
        Column("n_comparable", "BIGINT", "Posts that were read and have enough words to compare."),
        Column("n_copies", "BIGINT", "Those that nearly repeat a recent post."),
        Column("usual_posts", "DOUBLE", "The level: posts on an average weekday."),
        Column("usual_negative", "DOUBLE", "The same of negative posts; NULL without sentiment."),
        Column("rhythm", "DOUBLE", "The share of the level that the day's hours so far expect."),
        Column("dispersion", "DOUBLE", "The variance of a day's posts over Poisson's."),
        Column("alarm_posts", "BIGINT", "As drift_scores.alarm_negative."),
        Column("count_peak", "DOUBLE", "The highest evidence of the counts."),
        Column("text_peak", "DOUBLE", "The highest score of a word, a theme or a cluster."),
        Column("p_value", "DOUBLE", "The least of its hours'."),
        Column("by_counts", "BOOLEAN", "The counts alarmed alone, or no breakout explains them."),
        Column("alarmed_at", "TIMESTAMPTZ", "The end of its first hour that alarmed."),
    ),
    published=False,
)

HOURS = Table(
    "drift_hours",
    "One row a topic and recent hour, today's included.",
    ("topic", "hour"),
    (
        TOPIC,
        DAY,
        Column("hour", "TIMESTAMPTZ", "The start of the hour."),
        Column("n_posts", "BIGINT", "Posts in the hour."),
        Column("n_negative", "BIGINT", "Those with a sentiment below -0.05."),
        Column("expected_posts", "DOUBLE", "The posts that were expected in the hour."),
        Column("expected_negative", "DOUBLE", "The negative posts that were expected."),
        Column("p_value", "DOUBLE", "The share of ordinary days with an hour as surprising."),
        Column("status", "VARCHAR", "warming_up, stable, warning or surge."),
    ),
)
