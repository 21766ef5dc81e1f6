"""The columns that scoring produces, in the order in which the tables show them."""

from ghvae.schema import DAY, TOPIC, Column

SCORES = (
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
)

LATENTS = (
    TOPIC,
    DAY,
    Column("dimension", "VARCHAR", "polarity or intensity."),
    Column("segment_mean", "DOUBLE", "Mean of the day's Gaussian, equation 1."),
    Column("segment_std", "DOUBLE", "Deviation of the day's Gaussian."),
    Column("window_mean", "DOUBLE", "Mean of the window's Gaussian, equation 6."),
    Column("window_std", "DOUBLE", "Deviation of the window's Gaussian."),
)

EVENTS = (
    TOPIC,
    Column("started_on", "DATE", "The day the change began, which may precede its detection."),
    Column("detected_on", "DATE", "The first day with the status drift."),
    Column("ended_on", "DATE", "The episode's last day; NULL while it is open."),
    Column("kind", "VARCHAR", "spike, shift, ramp or polarisation."),
    Column("direction", "VARCHAR", "up or down; for polarisation, polarised or muted."),
    Column(
        "size", "DOUBLE", "The signed change of mean sentiment; for polarisation, of intensity."
    ),
    Column("p_value", "DOUBLE", "The smallest p-value of the episode."),
    Column("summary", "VARCHAR", "The event in one sentence."),
)
