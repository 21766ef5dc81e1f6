"""The breakouts, day by day."""

from ghvae.store.schema import DAY, TOPIC, Column, Table

DAYS = Table(
    "breakout_days",
    "One row a breakout and day, from its first alarm until it has ended.",
    ("topic", "breakout", "day"),
    (
        TOPIC,
        DAY,
        Column("breakout", "VARCHAR", "The day of its first alarm, and a number."),
        Column("counted_from", "DATE", "The day itself; its start, if the row gives it a subject."),
        Column("post_ids", "VARCHAR[]", "Its posts since then, of those that were read."),
        Column("n_posts", "DOUBLE", "How many it had; an estimate where an hour was sampled."),
        Column("expected_posts", "DOUBLE", "How many it would have had at its usual share."),
        Column("raised", "BOOLEAN", "It alarmed on the day, or was clearly above that share."),
        Column("alarmed_at", "TIMESTAMPTZ", "The end of the day's first hour in which it alarmed."),
        Column("p_value", "DOUBLE", "The least of the day's alarms."),
        # The rest are NULL unless the row gives the breakout a subject, or a better one.
        Column("term", "VARCHAR", "The stem of a word, or a theme, that rose.", quotes=True),
        Column("word", "VARCHAR", "That word as a post has it.", quotes=True),
        Column("centre", "DOUBLE[]", "Its posts' mean vector, less the usual.", quotes=True),
        Column("reach", "DOUBLE", "The product with `centre` that its posts exceed."),
        Column("usual_share", "DOUBLE", "The share of the baseline's posts that are about it."),
        Column("score", "DOUBLE", "The evidence of the text."),
        Column("alone", "BOOLEAN", "That needed no evidence from the counts."),
    ),
    published=False,
)
