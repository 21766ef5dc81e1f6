"""Score days in order, many topics at once. A day's row depends on nothing after that day.

Most days are ordinary, so a topic's next days are judged together, as if they all were. The
verdicts are kept up to the first that is not, and the rest are judged again.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from ghvae.detection.mood import episodes
from ghvae.detection.mood.calendar import CALENDAR_DAYS, holidays_of
from ghvae.detection.mood.discovery import with_q_values
from ghvae.detection.mood.rows import MOOD_SCHEMA, RESUMED_FROM, Rows, conform, resume
from ghvae.detection.mood.tables import LATENTS
from ghvae.detection.mood.timeline import Timeline
from ghvae.detection.mood.verdicts import Verdicts, advance, can_score, score_batch
from ghvae.detection.tables import SCORES
from ghvae.detection.trend.weeks import with_trends
from ghvae.model.arrays import LOOKBACK_DAYS, Ints, Mask, day_number
from ghvae.model.ghvae import GHVAE
from ghvae.model.networks import one_thread

__all__ = ["LOOKBACK_DAYS", "InForce", "score_moods"]

# Topics are scored in groups, which bounds memory.
GROUP_TOPICS, GROUP_CELLS = 128, 250_000
GROUPS_AT_ONCE = 2  # about half of the work holds Python's lock
BATCH = 512  # days judged at once; more would fall out of the CPU's cache
MOST_AHEAD = 48  # days of one topic in a batch; about the wait for an alarm on a restless one

OnJudged = Callable[[Timeline, Verdicts, Mask], None]


class InForce(NamedTuple):
    first_day: date
    version: int
    model: GHVAE


class Group(NamedTuple):
    topics: list[str]
    first_day: int
    last_day: int


def score_moods(
    segments: pl.DataFrame,
    windows: pl.DataFrame,
    earlier: pl.DataFrame,
    models: Sequence[InForce],
    *,
    false_alarm_rate: float,
    min_posts: int,
    marked_days: pl.DataFrame | None = None,
    holidays: str | Sequence[str] | None = None,
    on_day: Callable[[float], None] | None = None,
    on_judged: OnJudged | None = None,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the rows of drift_scores and drift_latents for each row of `windows`.

    `earlier` rows of drift_scores reach MEMORY_DAYS before those days, and `segments` reach
    LOOKBACK_DAYS plus CALENDAR_DAYS. `models` are in order, the first from `date.min`. The amounts
    passed to `on_day` add up to one for each day. `on_judged` gets each batch and the verdicts of
    it that are kept, before their episodes move on.
    """
    days = _days_to_score(segments, windows, models)
    spans = days.group_by("topic").agg(first=pl.col("day").min(), last=pl.col("day").max())
    earlier = conform(earlier, SCORES.polars(*RESUMED_FROM))
    earlier = earlier.join(spans, on="topic").filter(pl.col("day") < pl.col("first"))
    day_share = days["day"].n_unique() / max(len(days), 1)

    def score_group(group: Group) -> tuple[pl.DataFrame, pl.DataFrame]:
        timeline = Timeline(*group, min_posts)
        span = timeline.origin - CALENDAR_DAYS, timeline.origin + timeline.days
        timeline.load_segments(segments, holidays_of(holidays, *span))
        timeline.load_windows(windows)
        if marked_days is not None:
            timeline.load_marks(marked_days)
        resume(timeline, earlier)
        results = Rows(timeline, false_alarm_rate)
        own_days, _, _ = timeline.locate(days)
        for (in_force,), part in own_days.sort("in_force").group_by(
            "in_force", maintain_order=True
        ):
            for count in _steps(results, part, models[in_force].model, on_judged):
                if on_day:
                    on_day(count * day_share)
        return results.frames(own_days)

    groups = [(pl.DataFrame(schema=MOOD_SCHEMA), pl.DataFrame(schema=LATENTS.polars()))]
    # A caller that collects the batches gets them in one order.
    with one_thread(), ThreadPoolExecutor(1 if on_judged else GROUPS_AT_ONCE) as threads:
        groups += threads.map(score_group, _groups(spans))
    scores, latents = (pl.concat(frames) for frames in zip(*groups, strict=True))
    return (
        with_q_values(with_trends(scores, earlier, marked_days)).sort("day", "topic"),
        latents.sort("day", "topic", "dimension"),
    )


def _steps(
    results: Rows, days: pl.DataFrame, model: GHVAE, on_judged: OnJudged | None
) -> Iterator[int]:
    """Score one model's days. Yields the number that each batch has finished."""
    timeline = results.timeline
    all_rows, all_columns = days.sort("row", "column").select("row", "column").to_numpy().T
    _, cursor, sizes = np.unique(all_rows, return_index=True, return_counts=True)
    end = cursor + sizes
    while len(active := np.flatnonzero(cursor < end)):
        following = np.array(
            [timeline.open_episode(row) is not None for row in all_rows[cursor[active]].tolist()]
        )
        ahead = np.clip(BATCH // len(active), 1, MOST_AHEAD)
        ahead = np.where(following, 1, np.minimum(ahead, (end - cursor)[active]))
        owner = np.arange(len(active)).repeat(ahead)
        step = np.arange(len(owner)) - (ahead.cumsum() - ahead)[owner]
        rows, columns = (values[cursor[active][owner] + step] for values in (all_rows, all_columns))

        possible = can_score(timeline, rows, columns)
        judged = (
            score_batch(timeline, rows[possible], columns[possible], model)
            if possible.any()
            else None
        )
        p_value = np.full(len(rows), np.nan)
        if judged:
            p_value[possible] = judged.p_value
            timeline.set_repeats(judged.rows, judged.columns)
        drift = p_value < results.false_alarm_rate
        unusual = drift | timeline.suspect[rows, columns] | timeline.repeat[rows, columns]
        np.minimum.at(ahead, owner[unusual], step[unusual] + 1)
        kept = step < ahead[owner]
        timeline.withdraw(rows[~kept], columns[~kept])

        if judged:
            results.add_verdicts(judged, kept[possible])
            if on_judged:
                on_judged(timeline, judged, kept[possible])
        place: Ints = possible.cumsum() - 1
        for at in np.flatnonzero(kept & (drift | following[owner])).tolist():
            row, column = int(rows[at]), int(columns[at])
            if judged and not np.isnan(p_value[at]):
                episode = advance(timeline, judged, place[at], drift[at])
            else:
                episode = episodes.wait(timeline.episodes[row], column + timeline.origin)
            timeline.record(row, column, episode)
            results.add_episode(row, column, episode)
        cursor[active] += ahead
        yield int(ahead.sum())


def _days_to_score(
    segments: pl.DataFrame, windows: pl.DataFrame, models: Sequence[InForce]
) -> pl.DataFrame:
    days = windows.select("topic", "day").join(segments, on=["topic", "day"], how="left")
    first_days = [day_number(entry.first_day) for entry in models]
    in_force = np.searchsorted(first_days, days["day"].cast(pl.Int64).to_numpy(), "right") - 1
    scored = pl.col("n_scored")
    return days.select(
        "topic",
        "day",
        pl.col("n_posts").fill_null(0),
        mean_sentiment=pl.when(scored > 0).then(pl.col("sum_polarity") / scored),
        in_force=in_force,
        model_version=np.array([entry.version for entry in models])[in_force],
    )


def _groups(spans: pl.DataFrame) -> Iterator[Group]:
    """Group topics that start on nearby days."""
    topics: list[str] = []
    start = end = 0
    numbered = spans.sort("first", "topic").cast({"first": pl.Int64, "last": pl.Int64})
    for topic, first, last in numbered.iter_rows():
        cells = (len(topics) + 1) * (max(end, last) - start + LOOKBACK_DAYS)
        if topics and (len(topics) == GROUP_TOPICS or cells > GROUP_CELLS):
            yield Group(topics, start, end)
            topics = []
        start, end = (start, max(end, last)) if topics else (first, last)
        topics.append(topic)
    if topics:
        yield Group(topics, start, end)
