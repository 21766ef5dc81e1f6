"""The record of runs and polls."""

from ghvae.store.schema import Column, Table

RUNS = Table(
    "runs",
    "One row a run of the pipeline.",
    ("run_id",),
    (
        Column("run_id", "VARCHAR", "The run's id."),
        Column("flow", "VARCHAR", "The flow or command."),
        Column("started_at", "TIMESTAMPTZ", "When it got the home's lock."),
        Column("finished_at", "TIMESTAMPTZ", "When its work ended."),
        Column("outcome", "VARCHAR", "completed, partial (an input or MLflow failed) or failed."),
        Column("message", "VARCHAR", "What went wrong."),
        Column("records_read", "BIGINT", "Stored, plus repeats, skipped and rejected."),
        Column("posts_stored", "BIGINT", "New posts."),
        Column("repeats", "BIGINT", "Posts that the home already had."),
        Column("skipped", "BIGINT", "Records that are not posts, or were left out on purpose."),
        Column("rejected", "BIGINT", "Bad rows."),
        Column("days_scored", "BIGINT", "Rows written to drift_scores."),
        Column("prefect_run_id", "VARCHAR", "The flow run in Prefect."),
        Column("mlflow_run_ids", "VARCHAR[]", "Its trainings in MLflow."),
    ),
)

SOURCES = Table(
    "sources",
    "One row a configured source.",
    ("source",),
    (
        Column("source", "VARCHAR", "The source's name."),
        Column("kind", "VARCHAR", "folder, or the platform."),
        Column("first_polled_at", "TIMESTAMPTZ", "The first poll."),
        Column("last_polled_at", "TIMESTAMPTZ", "The latest poll."),
        Column("last_success_at", "TIMESTAMPTZ", "The latest poll without an error."),
        Column("last_post_at", "TIMESTAMPTZ", "The latest poll that brought a new post."),
        Column("last_error", "VARCHAR", "The latest poll's error, if it had one."),
        Column("silent_after_hours", "DOUBLE", "Hours without a new post that make it stale."),
        Column("passed_over", "VARCHAR[]", "A folder's files of no kind that is read."),
        Column("cursor", "VARCHAR", "Where the next poll resumes, as JSON."),
    ),
)
