"""Every table of a home: its grain, its key and its columns."""

from typing import NamedTuple

from ghvae.drift.columns import EVENTS, LATENTS, SCORES
from ghvae.drift.evidence_columns import EVIDENCE
from ghvae.schema import DAY, TOPIC, Column


class Table(NamedTuple):
    meaning: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    published: bool = True

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


EVENT_ID = Column("event_id", "VARCHAR", "The event's id, which survives rescoring.")

_POSTS = (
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
)
_SEGMENTS = (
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
    Column("usable", "BOOLEAN", "It has min_posts with sentiment and is not frozen."),
)
_WINDOWS = (
    TOPIC,
    DAY,
    Column("first_day", "DATE", "The earliest member."),
    Column("last_day", "DATE", "The latest member."),
    Column("members", "DATE[]", "The usable segments among the 28 days before."),
    Column("n_segments", "INTEGER", "The number of members."),
    Column("n_posts", "BIGINT", "The members' posts with sentiment."),
)
_TOPICS = (
    TOPIC,
    Column("scorer", "VARCHAR", "The topic's one source of sentiment."),
    Column("first_day", "DATE", "Its first day with posts."),
    Column("last_day", "DATE", "Its last day with posts."),
    Column("built_through", "DATE", "The last day with a window."),
    Column("scored_through", "DATE", "The last day whose score is up to date."),
)
_MODELS = (
    Column("model_version", "INTEGER", "The version, as drift_scores names it."),
    Column(
        "registry_version",
        "INTEGER",
        "Its version in MLflow: the same, unless the home has changed registry.",
    ),
    Column("trained_through", "DATE", "The last day it has seen; NULL for the untrained model."),
    Column("in_force_from", "DATE", "The first day it scores; NULL if it was never champion."),
    Column("took_force_on", "DATE[]", "Each day from which it scores: several after a rollback."),
    Column("verdict", "VARCHAR", "The gate's verdict: untrained, promoted or rejected."),
    Column("reason", "VARCHAR", "Why the gate decided so."),
    Column("heldout_likelihood", "DOUBLE", "Its log-likelihood of a held-out day."),
    Column("champion_likelihood", "DOUBLE", "The same, for the champion that it challenged."),
    Column("fingerprint", "VARCHAR", "A digest of its data and settings."),
    Column("mlflow_run_id", "VARCHAR", "The training's run in MLflow."),
)
_REJECTED = (
    Column("source", "VARCHAR", "The file or configured source."),
    Column("line", "BIGINT", "The line in the file; NULL for a platform's API."),
    Column("reason", "VARCHAR", "Why the row is not a post."),
    Column("raw", "VARCHAR", "The row as it was read; NULL once erased."),
    Column("digest", "VARCHAR", "A digest of the row, so that it is listed once."),
)
_RUNS = (
    Column("run_id", "VARCHAR", "The run's id."),
    Column("flow", "VARCHAR", "The flow or command."),
    Column("started_at", "TIMESTAMPTZ", "When it got the home's lock."),
    Column("finished_at", "TIMESTAMPTZ", "When its work ended."),
    Column("outcome", "VARCHAR", "completed, partial (a source or MLflow failed) or failed."),
    Column("message", "VARCHAR", "What went wrong."),
    Column("records_read", "BIGINT", "Stored, plus repeats, skipped and rejected."),
    Column("posts_stored", "BIGINT", "New posts."),
    Column("repeats", "BIGINT", "Posts that the home already had."),
    Column("skipped", "BIGINT", "Records that are not posts, or were left out on purpose."),
    Column("rejected", "BIGINT", "Bad rows."),
    Column("days_scored", "BIGINT", "Rows written to drift_scores."),
    Column("prefect_run_id", "VARCHAR", "The flow run in Prefect."),
    Column("mlflow_run_ids", "VARCHAR[]", "Its trainings in MLflow."),
)
_SOURCES = (
    Column("source", "VARCHAR", "The source's name."),
    Column("kind", "VARCHAR", "folder, mastodon or bluesky."),
    Column("first_polled_at", "TIMESTAMPTZ", "The first poll."),
    Column("last_polled_at", "TIMESTAMPTZ", "The latest poll."),
    Column("last_success_at", "TIMESTAMPTZ", "The latest poll without an error."),
    Column("last_post_at", "TIMESTAMPTZ", "The latest poll that brought a new post."),
    Column("last_error", "VARCHAR", "The latest poll's error, if it had one."),
    Column("silent_after_hours", "DOUBLE", "Hours without a new post that make it stale."),
    Column("cursor", "VARCHAR", "Where the next poll resumes, as JSON."),
)
_ALERTS = (
    Column("key", "VARCHAR", "The alert's id; each is sent once."),
    Column("kind", "VARCHAR", "event, failure or silence."),
    Column("subject", "VARCHAR", "The event's id, the failed flow or the silent source."),
    Column("topic", "VARCHAR", "For an event, its topic."),
    Column("started_on", "DATE", "For an event, its first day when it was queued."),
    Column("detected_on", "DATE", "For an event, its day of detection when it was queued."),
    Column("message", "VARCHAR", "For a failure, its error. Others are written at delivery."),
    Column("status", "VARCHAR", "pending, sent, or dropped before every destination had it."),
    Column("created_at", "TIMESTAMPTZ", "When it was queued."),
    Column("attempts", "INTEGER", "Deliveries tried."),
    Column("delivered_to", "VARCHAR[]", "Digests of the destinations that took it."),
    Column("delivered_at", "TIMESTAMPTZ", "When the last destination took it."),
    Column("last_error", "VARCHAR", "Why the latest delivery failed."),
)

TABLES = {
    "posts": Table("One row a post and topic.", ("topic", "id", "created_at"), _POSTS),
    "segments": Table("One row a topic and day with posts.", ("topic", "day"), _SEGMENTS),
    "windows": Table(
        "One row a topic and closed day: the segments it may be compared with.",
        ("topic", "day"),
        _WINDOWS,
    ),
    "topics": Table("One row a topic.", ("topic",), _TOPICS),
    "models": Table("One row a model version.", ("model_version",), _MODELS),
    "drift_scores": Table(
        "One row a topic and closed day.",
        ("topic", "day"),
        (*SCORES, Column("scored_at", "TIMESTAMPTZ", "When the row was computed.")),
    ),
    "drift_latents": Table(
        "One row a topic, scored day and dimension: the two Gaussians that are compared.",
        ("topic", "day", "dimension"),
        LATENTS,
    ),
    "drift_events": Table("One row an episode of drift.", ("event_id",), (EVENT_ID, *EVENTS)),
    "drift_evidence": Table(
        "One row an event and item that explains it.",
        ("event_id", "kind", "rank"),
        (EVENT_ID, TOPIC, *EVIDENCE),
    ),
    "rejected_rows": Table("One row a bad row.", ("source", "line", "digest"), _REJECTED),
    "runs": Table("One row a run of the pipeline.", ("run_id",), _RUNS),
    "sources": Table("One row a configured source.", ("source",), _SOURCES),
    "alerts": Table("One row an alert: the outbox.", ("key",), _ALERTS),
    "unbuilt": Table(
        "One row a topic and day whose posts changed since the last build.",
        ("topic", "day"),
        (TOPIC, DAY),
        published=False,
    ),
    "forgotten": Table(
        "One row an erased post or author, so that it is not stored again.",
        ("digest",),
        (Column("digest", "VARCHAR", "SHA-256 of the post's identity, or of the author."),),
        published=False,
    ),
}
