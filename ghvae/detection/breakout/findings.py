"""Each breakout as a finding: its posts, its theme, and whether it has ended."""

from datetime import date

import polars as pl

from ghvae import sql
from ghvae.detection.breakout.posts import THEME
from ghvae.detection.signal import FINDINGS
from ghvae.detection.surge.findings import CALM_DAYS, LONGEST_DAYS
from ghvae.store.transaction import Transaction

# A group that could not alarm alone names a surge only if it has this share of the added posts.
LEAST_EXPLAINED = 0.25


def stored(db: Transaction, reach: pl.DataFrame) -> pl.DataFrame:
    """The breakouts that were under way on or after each topic's day in `reach`."""
    return db.frame(sql.relation("detection/breakout/breakouts"), reach=reach)


def findings(db: Transaction, reach: pl.DataFrame) -> pl.DataFrame:
    breakouts = stored(db, reach)
    if breakouts.is_empty():
        return FINDINGS.to_frame()
    first: date = breakouts["started_on"].min()  # type: ignore[assignment]
    db.execute(f"create or replace temp view span_themes as from {db.source('post_themes', first)}")
    themes = db.frame(
        sql.relation("detection/breakout/themes"),
        {"prefix": THEME},
        breakouts=breakouts.select("topic", "key", "term", "post_ids"),
    )
    db.execute(f"create or replace temp view recent_days as from {db.source('surge_days', first)}")
    around = db.frame(
        sql.relation("detection/breakout/around"),
        breakouts=breakouts.select("topic", "key", "started_on", "last_alarm"),
    )
    calm, quiet = (
        (pl.col("built_through") - pl.col(day)).dt.total_days()
        for day in ("latest_day", "last_alarm")
    )
    lasted = (quiet >= LONGEST_DAYS) & (quiet - calm > LONGEST_DAYS - CALM_DAYS)
    found = (
        breakouts.join(around, on=["topic", "key"])
        .join(themes, on=["topic", "key"], how="left")
        .drop("term")
        .with_columns(
            kind=pl.lit("surge"),
            ended_on=pl.when(lasted | (calm >= CALM_DAYS) | pl.col("retired")).then("latest_day"),
            lasted=lasted,
            signals=pl.lit(["theme"]),
            about="key",
            words=pl.concat_list("word").list.drop_nulls(),
        )
    )
    excess = pl.col("posts_about") - pl.col("expected_about")
    is_minor = ~pl.col("alone") & (excess < LEAST_EXPLAINED * pl.col("added_negative").fill_null(0))
    surges = found.filter(is_minor).select(
        *("topic", "started_on", "detected_on", "kind", "p_value", "alarmed_at"),
        ended_on=pl.when(pl.col("retired") | (quiet >= CALM_DAYS)).then("last_alarm"),
        latest_day="last_alarm",
        signals=pl.lit(["negative"]),
    )
    things = found.filter(~is_minor).select(name for name in FINDINGS if name in found.columns)
    return pl.concat([things, surges], how="diagonal")
