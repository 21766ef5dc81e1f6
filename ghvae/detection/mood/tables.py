"""The model's versions, its windows, and its verdict on each day."""

from ghvae.store.schema import DAY, TOPIC, Column, Table

WINDOWS = Table(
    "windows",
    "One row a topic and closed day: the segments it may be compared with.",
    ("topic", "day"),
    (
        TOPIC,
        DAY,
        Column("first_day", "DATE", "The earliest member."),
        Column("last_day", "DATE", "The latest member."),
        Column("members", "DATE[]", "The whole days with sentiment among the 28 before."),
        Column("n_segments", "INTEGER", "The number of members."),
        Column("n_posts", "BIGINT", "The members' posts with sentiment."),
    ),
)

MODELS = Table(
    "models",
    "One row a model version.",
    ("model_version",),
    (
        Column("model_version", "INTEGER", "The version, as drift_scores names it."),
        Column(
            "registry_version",
            "INTEGER",
            "Its version in MLflow: the same, unless the home has changed registry.",
        ),
        Column("trained_through", "DATE", "The last day it has seen; NULL for the first champion."),
        Column("in_force_from", "DATE", "The first day it scores; NULL if it was never champion."),
        Column(
            "took_force_on", "DATE[]", "Each day from which it scores: several after a rollback."
        ),
        Column(
            "verdict",
            "VARCHAR",
            "The gate's verdict, promoted or rejected; or pretrained, or untrained.",
        ),
        Column("reason", "VARCHAR", "Why the gate decided so."),
        Column("heldout_likelihood", "DOUBLE", "Its log-likelihood of a held-out day."),
        Column("champion_likelihood", "DOUBLE", "The same, for the champion that it challenged."),
        Column("fingerprint", "VARCHAR", "A digest of its data and settings."),
        Column("mlflow_run_id", "VARCHAR", "The training's run in MLflow."),
    ),
)

MOOD_COLUMNS = (
    TOPIC,
    DAY,
    Column("n_posts", "BIGINT", "Posts on the day, with or without sentiment."),
    Column("mean_sentiment", "DOUBLE", "Mean sentiment of the day's posts, from -1 to 1."),
    Column("expected_sentiment", "DOUBLE", "The mean that the model expected."),
    Column("expected_low", "DOUBLE", "Lower edge of the band that holds 99% of ordinary means."),
    Column("expected_high", "DOUBLE", "Upper edge of that band."),
    Column("volume_ratio", "DOUBLE", "The day's posts over the window's median."),
    Column("drift_score", "DOUBLE", "How far the day is from its window, from 0 to 1."),
    Column("p_value", "DOUBLE", "The share of ordinary days that look at least this unusual."),
    Column("status", "VARCHAR", "warming_up, sparse, stable, warning or drift."),
    Column("direction", "VARCHAR", "Which way the day differs: up, down, polarised or muted."),
    Column("model_version", "INTEGER", "The registry version that scored the day."),
    Column("members", "DATE[]", "The days of the window that the day was compared with."),
    Column(
        "episode", "DATE", "The detection day of the episode that is open, or closes, on this day."
    ),
    Column("episode_state", "VARCHAR", "What was known of that episode on this day, as JSON."),
    Column(
        "surprise", "DOUBLE[]", "The day's polarity and intensity, as scores against the forecast."
    ),
    Column("q_value", "DOUBLE", "The p-value adjusted for false discovery over the day's topics."),
    Column(
        "visible_change",
        "DOUBLE",
        "The smallest fall of the mean that alone would have been drift.",
    ),
    Column("peaks", "DOUBLE[]", "With two kinds of ordinary day, their means: the commoner first."),
    Column("peak_lows", "DOUBLE[]", "Lower edge of each kind's own 99% band."),
    Column("peak_highs", "DOUBLE[]", "Upper edge of each kind's own band."),
    Column("peak_shares", "DOUBLE[]", "The share of ordinary days that are of each kind."),
    Column("calendar", "VARCHAR", "holiday, if the day was judged as one."),
    Column("run_surprise", "DOUBLE[]", "The day's polarity as a score, in a fall and in a rise."),
    Column("raw_p_value", "DOUBLE", "The p-value before the close calls of the past year count."),
    Column(
        "pooled_days", "DATE[]", "For a day of under min_posts, the days that were judged as one."
    ),
    Column("trend_state", "VARCHAR", "On a Sunday, what was known of a slow trend, as JSON."),
)

LATENTS = Table(
    "drift_latents",
    "One row a topic, scored day and dimension: the two Gaussians that are compared.",
    ("topic", "day", "dimension"),
    (
        TOPIC,
        DAY,
        Column("dimension", "VARCHAR", "polarity or intensity."),
        Column("segment_mean", "DOUBLE", "Mean of the day's Gaussian, equation 1."),
        Column("segment_std", "DOUBLE", "Deviation of the day's Gaussian."),
        Column("window_mean", "DOUBLE", "Mean of the window's Gaussian, equation 6."),
        Column("window_std", "DOUBLE", "Deviation of the window's Gaussian."),
    ),
)
