"""False discovery across a day's topics (Benjamini and Hochberg, 1995)."""

import polars as pl


def with_q_values(scores: pl.DataFrame) -> pl.DataFrame:
    """Set `q_value`, given every topic's row of each day.

    Of the rows at or below a q-value, that share is expected to be ordinary days, at most.
    """
    p_value = pl.col("p_value")
    adjusted = p_value * p_value.count() / p_value.rank("max")
    return scores.with_columns(
        q_value=adjusted.cum_min(reverse=True).clip(0, 1).over("day", order_by="p_value")
    )
