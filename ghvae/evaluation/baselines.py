"""What a user would try instead, each comparing a day with the 28 before it."""

import polars as pl

from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS

# Each baseline, and the evidence above which it usually alarms.
THRESHOLDS = {"z-score > 3": 3.0, "t-test, p < 0.05": 1.96}


def baselines(segments: pl.DataFrame) -> pl.DataFrame:
    """Topic, day, and a column of evidence for each baseline, on the days that can be scored."""

    def before(values: pl.Expr) -> pl.Expr:
        return values.rolling_sum_by("day", f"{WINDOW_DAYS}d", closed="left").over("topic")

    count, total, squares = pl.col("n_scored"), pl.col("sum_polarity"), pl.col("sum_polarity_sq")
    mean = total / count
    days, posts = before(count // count), before(count)

    # The day's mean, in deviations of the window's daily means.
    centre = before(mean) / days
    z_score = (mean - centre) / _root((before(mean**2) - days * centre**2) / (days - 1))

    # Welch's test of the day's posts against the window's, as if posts were independent.
    pooled = before(total) / posts
    error = (squares / count - mean**2) / count + (before(squares) / posts - pooled**2) / posts
    t_test = (mean - pooled) / _root(error)

    evidence = dict(zip(THRESHOLDS, (z_score.abs(), t_test.abs()), strict=True))
    usable = segments.filter("usable").sort("topic", "day")
    scored = usable.select("topic", "day", enough=days >= MIN_SEGMENTS, **evidence)
    return scored.filter("enough").drop("enough")


def _root(variance: pl.Expr) -> pl.Expr:
    return variance.clip(1e-12).sqrt()
