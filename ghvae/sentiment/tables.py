"""What is kept to read text: each topic's names and fast scorer, and each text's vector."""

from ghvae.store.schema import DAY, TOPIC, Column, Table

MASKED_NAMES = Table(
    "masked_names",
    "One row a topic and name that is hidden from its scorer and from the encoder.",
    ("topic", "name"),
    (
        TOPIC,
        Column("name", "VARCHAR", "A name that the topic has had, or a keyword."),
        Column("is_keyword", "BOOLEAN", "A rescore replaces keywords, and keeps former names."),
    ),
    published=False,
)

VECTORS = Table(
    "vectors",
    "One row a topic, day and distinct text.",
    ("topic", "day", "text_digest"),
    (
        TOPIC,
        DAY,
        Column("text_digest", "VARCHAR", "MD5 of the stored text, by which posts find the row."),
        Column("vector", "BLOB", "The text's meaning, as 384 signed bytes."),
    ),
    published=False,
)

TEXT_DAYS = Table(
    "text_days",
    "One row a topic and day with text.",
    ("topic", "day"),
    (
        TOPIC,
        DAY,
        Column("n_texts", "BIGINT", "The most distinct texts that it has had."),
        Column("share", "DOUBLE", "Of these, the share that gets a vector. It never rises."),
    ),
    published=False,
)

FAST_SCORERS = Table(
    "fast_scorers",
    "One row a topic that is too large to embed whole.",
    ("topic",),
    (TOPIC, Column("model", "BLOB", "In the form of an own scorer: weights and hashes, no text.")),
    published=False,
)
