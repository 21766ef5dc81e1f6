"""What is kept to read text: each topic's names, and each text's vector."""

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
