"""Themes, their posts and days, and releases."""

from ghvae.store.schema import DAY, TOPIC, Column, Table

THEME_ID = Column("theme_id", "VARCHAR", "The theme's id, which never changes.")
_POST = (
    TOPIC,
    Column("post_id", "VARCHAR", "The post's id in posts."),
    Column("created_at", "TIMESTAMPTZ", "When the post was written."),
    DAY,
)
_JOINED = (
    Column("joined_at", "TIMESTAMPTZ", "The post's time, or the theme's if it founded that."),
    Column("fit", "DOUBLE", "How near the post is to the theme in meaning, up to 1."),
)
_N_POSTS = Column("n_posts", "BIGINT", "Posts that no rule excludes.")
_N_SCORED = Column("n_scored", "BIGINT", "Posts with sentiment.")
_MEAN = Column("mean_sentiment", "DOUBLE", "Their mean sentiment.")
_FIRST_SEEN = Column("first_seen", "DATE", "The day of its first post.")
_FOUNDED = Column("founded_at", "TIMESTAMPTZ", "When it was found. Earlier posts are not counted.")
_VERSION = Column("version", "VARCHAR", "The version, as the posts name it.")

THEMES = Table(
    "themes",
    "One row a theme: one thing that people in a topic talk about.",
    ("theme_id",),
    (
        THEME_ID,
        TOPIC,
        Column("title", "VARCHAR", "A phrase from a post, or a person's title.", quotes=True),
        _FIRST_SEEN,
        Column("last_seen", "DATE", "The day of its last post."),
        _N_POSTS,
        _MEAN,
        Column("trend", "VARCHAR", "new, growing, steady or fading, on the topic's last day."),
        _FOUNDED,
        Column("praise", "BOOLEAN", "It is positive, and about as high as its topic or higher."),
        Column("followed", "BOOLEAN", "A `[[follow]]` setting defines it."),
        Column("renamed", "BOOLEAN", "A person gave it its title."),
        Column("muted", "BOOLEAN", "It raises no alarm, and is left out of lists."),
        Column("merged", "VARCHAR[]", "The ids of the themes that were merged into it."),
    ),
)

THEME_DAYS = Table(
    "theme_days",
    "One row a theme and day with posts.",
    ("theme_id", "day"),
    (
        THEME_ID,
        TOPIC,
        DAY,
        _N_POSTS,
        Column(
            "expected_posts", "DOUBLE", "The day's posts times its share of the 28 days before."
        ),
        _MEAN,
        _N_SCORED,
    ),
)

POST_THEMES = Table(
    "post_themes",
    "One row a post and theme. A post has none, one or a few.",
    ("topic", "post_id", "created_at", "theme_id"),
    (*_POST, THEME_ID, *_JOINED),
)

RELEASES = Table(
    "releases",
    "One row a topic and version.",
    ("topic", "version"),
    (
        TOPIC,
        _VERSION,
        _FIRST_SEEN,
        _N_POSTS,
        _MEAN,
        Column(
            "change",
            "DOUBLE",
            "Its mean less that of other versions on the same days, or of the version before: "
            "whichever is less sure.",
        ),
        Column("p_value", "DOUBLE", "How often chance gives such a change."),
        Column("verdict", "VARCHAR", "worse (mean or a complaint), better, same or too_few."),
        Column("title", "VARCHAR", "The complaint that rose most, if any did.", quotes=True),
        Column("theme_id", "VARCHAR", "That complaint's theme."),
        Column("theme_posts", "BIGINT", "That theme's posts in this version."),
        Column("expected_posts", "DOUBLE", "Those that it would have at other versions' share."),
    ),
)

PLACEMENTS = Table(
    "placements",
    "One row a post that was compared with the themes, before any merge.",
    ("topic", "post_id", "created_at"),
    (*_POST, Column("theme_id", "VARCHAR", "Its theme; NULL if none fits."), *_JOINED),
    published=False,
)

CENTRES = Table(
    "theme_centres",
    "One row a theme that was ever found, or is followed.",
    ("theme_id",),
    (
        THEME_ID,
        TOPIC,
        _FOUNDED,
        Column("follows", "VARCHAR", "The title of its `[[follow]]` setting."),
        Column("retired", "BOOLEAN", "It takes no more posts."),
        Column("n_posts", "BIGINT", "How many of its first posts make the centre."),
        Column("total", "BLOB", "The sum of their vectors, as 32-bit floats.", quotes=True),
    ),
    published=False,
)

SPACES = Table(
    "topic_spaces",
    "One row a topic with placements.",
    ("topic",),
    (TOPIC, Column("first_posts", "BLOB", "The vectors of its first posts.", quotes=True)),
    published=False,
)

TITLES = Table(
    "theme_titles",
    "One row a theme with its title, which goes when the post that it quotes does.",
    ("theme_id",),
    (*_POST, THEME_ID, Column("title", "VARCHAR", "A phrase from that post.")),
    published=False,
)

CORRECTIONS = Table(
    "theme_corrections",
    "One row a theme that a person has renamed, muted or merged.",
    ("theme_id",),
    (
        THEME_ID,
        TOPIC,
        Column("title", "VARCHAR", "The person's title."),
        Column("muted", "BOOLEAN", "It raises no alarm."),
        Column("merged_into", "VARCHAR", "The theme that counts its posts."),
    ),
    published=False,
)

VERSION_DAYS = Table(
    "version_days",
    "One row a topic, day and version, and one for each theme within it.",
    ("topic", "day", "version", "theme_id"),
    (
        TOPIC,
        DAY,
        _VERSION,
        Column("theme_id", "VARCHAR", "NULL for all the version's posts."),
        _N_POSTS,
        _N_SCORED,
        Column("total", "DOUBLE", "Sum of sentiment."),
        Column("squares", "DOUBLE", "Sum of squared sentiment."),
    ),
    published=False,
)
