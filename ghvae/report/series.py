"""The charts' data as JSON. It holds only numbers: Plotly reads markup in any text."""

import polars as pl

# static/timeline.js and hours.js have the words for these, in the same order.
STATUSES = ("warming_up", "sparse", "stable", "warning", "drift", "open")
DIRECTIONS = ("up", "down", "polarised", "muted")
HOUR_STATUSES = ("warming_up", "stable", "warning", "surge")


def series_json(topics: pl.DataFrame, days: pl.DataFrame, hours: pl.DataFrame) -> str:
    """An object a topic, of lists with a value a day. A list without any value is null."""
    numbers = topics.select("topic", "number", "stars")
    day = pl.col("day").cast(pl.Int32)
    rare = {
        "surge": pl.when("surge").then(1),
        "known": pl.when("known").then(1),
        "holiday": pl.when(calendar="holiday").then(1),
        **{
            name: pl.when(pl.col(column).list.len() > 1).then(
                pl.col(column).list.eval(_thousandths(pl.element()))
            )
            for name, column in (("peaks", "peaks"), ("lows", "peak_lows"), ("highs", "peak_highs"))
        },
    }
    daily = (
        days.with_columns(**rare)
        .group_by("topic")
        .agg(
            *rare,
            first=day.min(),
            day=day - day.min(),
            **_counts(),
            mean=_thousandths(pl.col("mean_sentiment")),
            expected=_thousandths(pl.col("expected_sentiment")),
            low=_thousandths(pl.col("expected_low")),
            high=_thousandths(pl.col("expected_high")),
            status=_code("status", STATUSES),
            direction=_code("direction", DIRECTIONS),
        )
        .with_columns(pl.when(pl.col(n).list.drop_nulls().list.len() > 0).then(n) for n in rare)
    )
    hourly = (
        hours.sort("hour")
        .group_by("topic")
        .agg(
            minute=pl.col("hour").dt.epoch("s") // 60,
            **_counts(),
            status=_code("status", HOUR_STATUSES),
        )
        .select("topic", hours=pl.struct(pl.exclude("topic")))
    )
    joined = numbers.join(daily, on="topic").join(hourly, on="topic", how="left")
    return joined.drop("topic").sort("number").write_json()


def _counts() -> dict[str, pl.Expr]:
    return {
        "posts": pl.col("n_posts"),
        "negative": pl.col("n_negative"),
        "expectedPosts": pl.col("expected_posts").round(1),
        "expectedNegative": pl.col("expected_negative").round(1),
    }


def _thousandths(value: pl.Expr) -> pl.Expr:
    return (value * 1000).round().cast(pl.Int32, strict=False)


def _code(column: str, names: tuple[str, ...]) -> pl.Expr:
    return pl.col(column).cast(pl.Enum(names), strict=False).to_physical()
