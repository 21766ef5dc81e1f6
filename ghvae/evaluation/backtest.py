"""Plant changes in real history, and see what ghvae and the baselines catch."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from ghvae.detection.mood.rows import RESUMED_FROM
from ghvae.detection.mood.scoring import InForce, score_moods
from ghvae.errors import GhvaeError
from ghvae.evaluation.baselines import THRESHOLDS, baselines
from ghvae.evaluation.planting import CHANGES, plant, shares
from ghvae.model.arrays import MEMORY_DAYS, WINDOW_DAYS

TRIALS = 100  # of each change
MIN_MEMBERS = WINDOW_DAYS // 2  # in the window of the day on which a change is planted
OURS = "ghvae"


class BacktestError(GhvaeError):
    """The history has no place to plant a change."""


def backtest(
    segments: pl.DataFrame,
    windows: pl.DataFrame,
    models: Sequence[InForce],
    *,
    size: float,
    false_alarm_rate: float,
    min_posts: int,
    on_day: Callable[[float], None] | None = None,
) -> list[dict[str, Any]]:
    """A row for each change and detector. `size` is in deviations of an ordinary day."""
    segments = segments.filter("usable", pl.col("n_scored") >= min_posts)

    def scored(segments: pl.DataFrame, days: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
        scores, _ = score_moods(
            segments, days, earlier, models,
            false_alarm_rate=false_alarm_rate, min_posts=min_posts, on_day=on_day,
        )  # fmt: skip
        scores = scores.with_columns(-pl.col("p_value").log().alias(OURS))
        return scores.join(baselines(segments), on=["topic", "day"], how="left")

    untouched = scored(segments, windows, pl.DataFrame())
    trials = _trials(untouched, shares(segments, size))
    if trials.is_empty():
        raise BacktestError(
            f"There is nowhere to plant a change. A topic needs {MIN_MEMBERS} days with "
            f"{min_posts} posts or more within four weeks, a few days after them, and sentiment "
            "that varies. Load more history, or lower --size."
        )

    # Each trial is a topic of its own, which resumes from the untouched rows.
    copies = _copied(segments, trials).filter(pl.col("day") <= pl.col("last_day"))
    planted = pl.concat(
        plant(copy, CHANGES[name])
        for (name,), copy in copies.partition_by("change", as_dict=True).items()
    )
    due = _copied(windows.select("topic", "day", "members"), trials)
    due = due.filter(pl.col("day").is_between("first_day", "last_day"))
    earlier = _copied(untouched.select(RESUMED_FROM), trials)
    outcomes = scored(planted, due, earlier).join(trials, left_on="topic", right_on="trial")

    thresholds = {OURS: -math.log(false_alarm_rate)} | THRESHOLDS
    return _verdicts(untouched.drop_nulls(OURS), outcomes, thresholds)


def _trials(untouched: pl.DataFrame, possible: pl.DataFrame) -> pl.DataFrame:
    """Where to plant each change: on scored days outside real episodes, with time to be caught."""
    days = untouched.with_columns(end=pl.col("day").max().over("topic")).filter(
        pl.col("members").list.len() >= MIN_MEMBERS, pl.col("episode").is_null()
    )
    to_catch = pl.col("change").replace_strict({k: v.days_to_catch for k, v in CHANGES.items()})
    return (
        days.select("topic", "end", first_day="day")
        .join(possible, on="topic")
        .with_columns(last_day=pl.col("first_day") + pl.duration(days=to_catch - 1))
        .filter(pl.col("last_day") <= pl.col("end"))
        .sort("change", "topic", "first_day")
        .filter(pl.int_range(pl.len()).shuffle(seed=0).over("change") < TRIALS)
        .with_columns(trial=pl.int_range(pl.len()).cast(pl.String))
    )


def _copied(rows: pl.DataFrame, trials: pl.DataFrame) -> pl.DataFrame:
    recent = pl.col("day") >= pl.col("first_day") - pl.duration(days=MEMORY_DAYS)
    return rows.join(trials, on="topic").filter(recent).with_columns(topic="trial")


def _verdicts(
    untouched: pl.DataFrame, outcomes: pl.DataFrame, thresholds: dict[str, float]
) -> list[dict[str, Any]]:
    flagged = {name: untouched[name].fill_null(0) > limit for name, limit in thresholds.items()}
    late = (pl.col("day") - pl.col("first_day")).dt.total_days()
    alarms, rows = int(flagged[OURS].sum()), []
    for change in CHANGES:
        for name, limit in thresholds.items():
            # The threshold at which this detector flags as many untouched days as ghvae does.
            fair = untouched[name].fill_null(0).sort(descending=True)[: alarms + 1][-1]
            trials = (
                outcomes.filter(change=change)
                .group_by("topic")
                .agg(
                    pl.col("amount").first(),
                    late=late.filter(pl.col(name) > limit).min(),
                    fairly=(pl.col(name) > (limit if name == OURS else fair)).any(),
                )
            )
            if not trials.is_empty():
                rows.append(
                    {
                        "change": change,
                        "size": trials["amount"].median(),
                        "trials": len(trials),
                        "detector": name,
                        "caught": trials["late"].is_not_null().mean(),
                        "days_late": trials["late"].median(),
                        "false_alarms": flagged[name].mean(),
                        "caught_at_equal_alarms": trials["fairly"].mean(),
                    }
                )
    return rows
