"""What a promotion would change: the alarms of two models on a home's own history."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from ghvae.detection.mood.scoring import InForce, score_moods
from ghvae.model.ghvae import GHVAE
from ghvae.training.examples import HomeDays, sampled

MODELS = ("champion", "challenger")


@dataclass(frozen=True)
class Comparison:
    days: pl.DataFrame  # topic, day, mark, and each model's p-value, where either says drift
    totals: pl.DataFrame  # `what` is counted, and each model's count


def compare_alarms(
    home: HomeDays,
    through: date,
    champion: GHVAE,
    challenger: GHVAE,
    marks: pl.DataFrame,
    false_alarm_rate: float,
) -> Comparison:
    """Both score the days that training reads. `marks` has the rows of that table."""
    home = sampled(home, through)
    marks = marks.join(home.windows, on="topic", how="semi").with_columns(
        pl.col("ended_on").fill_null(through)
    )
    marks = marks.filter(pl.col("ended_on") >= home.windows["day"].min())
    marked = marks.select("topic", "event_id", "mark", day=pl.date_ranges("started_on", "ended_on"))
    marked = marked.explode("day")
    days = home.windows.select("topic", "day")
    names = [f"Raised, of {count} marked {mark}" for mark, count in _tally(marks).items()]
    totals: dict[str, list[str] | list[int]] = {"what": ["Alarms", *names]}
    for name, model in zip(MODELS, (champion, challenger), strict=True):
        scores, _ = score_moods(
            home.segments,
            home.windows,
            pl.DataFrame(),
            [InForce(date.min, 0, model)],
            false_alarm_rate=false_alarm_rate,
            min_posts=home.min_posts,
            marked_days=home.marked_days,
            holidays=home.holidays,
        )
        drift = scores.filter(status="drift")
        raised = _tally(marked.join(drift, on=["topic", "day"], how="semi").unique("event_id"))
        alarms = drift.n_unique(["topic", "episode"])
        totals[name] = [alarms, *(raised.get(mark, 0) for mark in _tally(marks))]
        p_values = scores.select("topic", "day", pl.col("p_value").alias(name))
        days = days.join(p_values, on=["topic", "day"])
    days = days.filter(pl.min_horizontal(MODELS) < false_alarm_rate)
    marked = marked.group_by("topic", "day").agg(pl.col("mark").min())
    days = days.join(marked, on=["topic", "day"], how="left").sort("day", "topic")
    return Comparison(days, pl.DataFrame(totals))


def _tally(marks: pl.DataFrame) -> dict[str, int]:
    return dict(marks["mark"].value_counts().sort("mark").rows())
