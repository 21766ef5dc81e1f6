"""The loads of a home, and what it keeps so that each can be taken back."""

from ghvae.ingest.tables import POSTS
from ghvae.store.schema import TOPIC, Column, Table

IMPORT_ID = Column("import_id", "VARCHAR", "The import's number, which `ghvae undo` takes.")
SOURCE = Column("source", "VARCHAR", "The file's name, or the configured source.")
UTC_DAY = Column("day", "DATE", "The post's day in UTC, which no change of zone moves.")

IMPORTS = Table(
    "imports",
    "One row a file or poll that brought posts, new or not.",
    ("import_id",),
    (
        IMPORT_ID,
        SOURCE,
        Column("imported_at", "TIMESTAMPTZ", "When its run began."),
        Column("records_read", "BIGINT", "Stored, plus repeats, skipped and rejected."),
        Column("posts_stored", "BIGINT", "Posts that were new then."),
        Column("repeats", "BIGINT", "Posts that the home already had."),
        Column("skipped", "BIGINT", "Records that are not posts, or were left out on purpose."),
        Column("rejected", "BIGINT", "Bad rows."),
        Column("reading", "VARCHAR", "How it was read: its columns, zone and scale."),
        Column("options", "VARCHAR", "The flags or keys that it was read with, as JSON."),
        Column("sha256", "VARCHAR", "SHA-256 of the file."),
        Column("copy_of", "VARCHAR", "An earlier import of the same bytes under another name."),
        Column("file_bytes", "BIGINT", "The file's size, by which it is known when it has grown."),
    ),
)

KNOWN_FILES = Table(
    "known_files",
    "One row a file that need not be read again.",
    ("fingerprint", "import_id"),
    (
        Column(
            "fingerprint", "VARCHAR", "A digest of its bytes and of all that decides a reading."
        ),
        IMPORT_ID,
        Column("mapping", "VARCHAR", "The column of each role, as JSON."),
        Column("skipped_by_reason", "VARCHAR", "Its skipped records, as JSON."),
    ),
    published=False,
)

_OF_THE_FILE = (
    *("id", "created_at", "text", "author", "sentiment", "intensity", "file_digest"),
    *("url", "reach", "language", "attributes"),
)

REPEATS = Table(
    "repeats",
    "One row a post that came more than once and import that brought it, as it came.",
    ("topic", "post_id", "post_time", "import_id"),
    (
        TOPIC,
        Column("post_id", "VARCHAR", "The post's `id` in `posts`."),
        Column("post_time", "TIMESTAMPTZ", "The post's `created_at` in `posts`."),
        UTC_DAY,
        IMPORT_ID,
        SOURCE,
        Column("replaces", "BOOLEAN", "It came as an edit or a correction."),
        *(column for column in POSTS.columns if column.name in _OF_THE_FILE),
    ),
    published=False,
)

REPEATED_DAYS = Table(
    "repeated_days",
    "One row a topic and day whose posts an import brought again, all of them and unchanged.",
    ("topic", "day", "import_id"),
    (TOPIC, UTC_DAY, IMPORT_ID, SOURCE),
    published=False,
)
