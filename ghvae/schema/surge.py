"""Counts of posts by hour, and the verdict on them."""

from ghvae.schema.column import DAY, TOPIC, Column, Table

SURGE_COLUMNS = (
    Column("n_negative", "BIGINT", "Posts on the day with a sentiment below -0.05."),
    Column("expected_posts", "DOUBLE", "The posts that were expected on the day."),
    Column("expected_negative", "DOUBLE", "The negative posts that were expected on the day."),
    Column("surge_p_value", "DOUBLE", "The share of ordinary days with an hour as surprising."),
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
