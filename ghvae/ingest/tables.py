"""Posts, and what ingest keeps about them."""

from ghvae.store.schema import DAY, TOPIC, Column, Table

POSTS = Table(
    "posts",
    "One row a post and topic.",
    ("topic", "id", "created_at"),
    (
        Column("id", "VARCHAR", "The source's id; one that starts with row- is made from content."),
        TOPIC,
        Column("created_at", "TIMESTAMPTZ", "When the post was written."),
        DAY,
        Column("text", "VARCHAR", "The text; NULL if there was none or it was erased."),
        Column("author", "VARCHAR", "The account, where the source names it."),
        Column("sentiment", "DOUBLE", "Polarity from -1 to 1; NULL if the post cannot be scored."),
        Column("intensity", "DOUBLE", "Strength of feeling either way, from 0 to 1."),
        Column("scorer", "VARCHAR", "Where sentiment comes from: a scorer, or the kind of column."),
        Column("source", "VARCHAR", "The file or configured source that first brought the post."),
        Column("file_digest", "VARCHAR", "For an id made from content, a digest of its file."),
        Column("url", "VARCHAR", "The post's address, where it is known."),
        Column("reach", "BIGINT", "How many people saw it or reacted, as the source counts."),
        Column("language", "VARCHAR", "The text's language, where it can be told."),
        Column("attributes", "MAP(VARCHAR, VARCHAR)", "The source's other columns."),
        Column("excluded_by", "VARCHAR", "The rule that keeps the post out of all results."),
        Column("import_id", "VARCHAR", "The first import that brought the post."),
        Column("scorer_version", "VARCHAR", "The scorer's version; NULL for a column."),
    ),
)

REJECTED_ROWS = Table(
    "rejected_rows",
    "One row a bad row.",
    ("source", "line", "digest"),
    (
        Column("source", "VARCHAR", "The file or configured source."),
        Column("line", "BIGINT", "The line in the file; NULL for a platform's API."),
        Column("reason", "VARCHAR", "Why the row is not a post."),
        Column("raw", "VARCHAR", "The row as it was read; NULL once erased."),
        Column("digest", "VARCHAR", "A digest of the row, so that it is listed once."),
        Column("rejected_at", "TIMESTAMPTZ", "When the row was first rejected."),
        Column("import_id", "VARCHAR", "The import that first brought the row."),
    ),
)

UNBUILT = Table(
    "unbuilt",
    "One row a topic and day whose posts changed since the last build.",
    ("topic", "day"),
    (TOPIC, DAY),
    published=False,
)

FORGOTTEN = Table(
    "forgotten",
    "One row an erased post, author, rejected row or period of text, so that it stays erased.",
    ("digest", "topic", "text_before"),
    (
        Column("digest", "VARCHAR", "SHA-256 of a post's id and time, of its id, or of an author."),
        Column("topic", "VARCHAR", "The topic in which it was erased; NULL for all."),
        Column("created_at", "TIMESTAMPTZ", "The post's time, to know it by a rounded one."),
        Column("id_digest", "VARCHAR", "SHA-256 of the post's id, if the source gave one."),
        Column("text_digest", "VARCHAR", "SHA-256 of the first letters and digits of its text."),
        Column("score_digest", "VARCHAR", "SHA-256 of its sentiment, to four places."),
        Column("text_before", "DATE", "Where `digest` is text: earlier posts lost their text."),
    ),
    published=False,
)
