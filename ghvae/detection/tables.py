"""What all signals write together: each day's scores, and the events."""

from ghvae.detection.mood.tables import MOOD_COLUMNS
from ghvae.detection.surge.tables import SURGE_COLUMNS
from ghvae.store.schema import EVENT_ID, TOPIC, Column, Table

SCORES = Table(
    "drift_scores",
    "One row a topic and closed day.",
    ("topic", "day"),
    (
        *MOOD_COLUMNS,
        Column("scored_at", "TIMESTAMPTZ", "When the row was computed."),
        *SURGE_COLUMNS,
        Column("alarmed_at", "TIMESTAMPTZ", "The end of the day's first hour with an alarm."),
    ),
)

EVENTS = Table(
    "drift_events",
    "One row an incident, whichever signals raised it.",
    ("event_id",),
    (
        EVENT_ID,
        TOPIC,
        Column("started_on", "DATE", "The day the change began, which may precede its detection."),
        Column("detected_on", "DATE", "The day of its first alarm."),
        Column("ended_on", "DATE", "Its last day; NULL while it is open or recovering."),
        Column("kind", "VARCHAR", "surge, spike, shift, ramp, trend, polarisation or silence."),
        Column(
            "direction",
            "VARCHAR",
            "up or down; polarised or muted; busy for a surge that is neither; quiet for silence.",
        ),
        Column(
            "size", "DOUBLE", "The signed change of mean sentiment; for polarisation, of intensity."
        ),
        Column("p_value", "DOUBLE", "The smallest p-value of its alarms."),
        Column("summary", "VARCHAR", "Its title, and one sentence of figures.", quotes=True),
        # No new name is that of a released column, which would make users' joins ambiguous.
        Column("alarmed_at", "TIMESTAMPTZ", "The end of the hour of its first alarm."),
        Column("latest_day", "DATE", "Its last day so far, which may be today."),
        Column("signals", "VARCHAR[]", "Some of negative, volume, theme, mood, trend and silence."),
        Column("severity", "DOUBLE", "Posts affected beyond the usual."),
        Column("posts_during", "BIGINT", "Posts during the event."),
        Column("expected_posts", "DOUBLE", "The posts that were expected in that time."),
        Column("negative_during", "BIGINT", "Negative posts during the event."),
        Column("expected_negative", "DOUBLE", "The negative posts that were expected."),
        Column("mark", "VARCHAR", "What a person found: real, false-alarm or expected."),
        Column("note", "VARCHAR", "That person's note."),
        Column(
            "title",
            "VARCHAR",
            "What happened, in the posts' own words.",
            quotes=True,
        ),
        Column("theme_id", "VARCHAR", "The theme that broke out, if one did."),
        Column("state", "VARCHAR", "open, recovering, recovered or new_normal."),
        Column("posts_about", "BIGINT", "For an event about one thing, the posts about it."),
        Column("expected_about", "DOUBLE", "The posts about it that were expected in that time."),
        Column("mean_about", "DOUBLE", "The mean sentiment of the posts about it."),
        Column("post_ids", "VARCHAR[]", "The ids of up to 500 of those posts.", quotes=True),
        Column("mean_before", "DOUBLE", "The topic's, in the 28 days before, less other events'."),
        Column("mean_during", "DOUBLE", "The topic's mean sentiment during the event."),
    ),
)
