"""A home's days as examples to train on: the windows that scoring would meet."""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import torch

from ghvae.detection.mood.scoring import InForce, score_moods
from ghvae.detection.mood.timeline import Timeline
from ghvae.detection.mood.verdicts import Verdicts
from ghvae.model.arrays import MIN_SEGMENTS, Ints, Mask
from ghvae.model.context.whitening import whiten
from ghvae.model.ghvae import GHVAE
from ghvae.model.window import Window
from ghvae.training.schedule import HISTORY_DAYS

MOST_SEGMENTS = 4_000  # beyond this, whole topics are left out: few weights have far to move
# Episodes are kept out of training at this rate whatever the home's, so the knob changes no model.
EPISODE_RATE = 0.002


@dataclass(frozen=True)
class HomeDays:
    """What `score_moods` reads of a home."""

    segments: pl.DataFrame
    windows: pl.DataFrame
    min_posts: int
    marked_days: pl.DataFrame | None = None
    holidays: str | Sequence[str] | None = None


@dataclass(frozen=True)
class Examples:
    windows: dict[bool, Window]  # by `GHVAE.two_kinds`, since that decides a window's units
    topics: list[str]
    days: Ints

    def of(self, model: GHVAE, chosen: Mask) -> Window:
        return self.windows[model.two_kinds][torch.from_numpy(chosen)]


def examples(home: HomeDays, through: date, picker: GHVAE, others: Collection[GHVAE]) -> Examples:
    """Each day that `picker` scores outside an episode, in the units of every one of the models.

    An episode gives only its first alarm: the model should learn that wild days happen, and not
    that lasting changes are ordinary. A known day or a real incident gives nothing.
    """
    home = sampled(home, through)
    windows: dict[bool, list[Window]] = {model.two_kinds: [] for model in (picker, *others)}
    topics: list[str] = []
    days: list[int] = []

    def keep(timeline: Timeline, judged: Verdicts, kept: Mask) -> None:
        at = judged.rows, judged.columns
        calm = np.array([timeline.open_episode(row) is None for row in judged.rows.tolist()])
        kept = kept & calm & (timeline.count[at] >= home.min_posts) & ~timeline.unlearned[at]
        for two_kinds, found in windows.items():
            same = two_kinds == picker.two_kinds
            whitened = judged.whitened if same else whiten(judged.history, two_kinds)
            found.append(whitened.window[torch.from_numpy(kept)])
        topics.extend(timeline.topics[row] for row in judged.rows[kept])
        days.extend(judged.columns[kept] + timeline.origin)

    score_moods(
        home.segments,
        home.windows,
        pl.DataFrame(),
        [InForce(date.min, 0, picker)],
        false_alarm_rate=EPISODE_RATE,
        min_posts=home.min_posts,
        marked_days=home.marked_days,
        holidays=home.holidays,
        on_judged=keep,
    )
    joined = {two_kinds: Window.concat(found) for two_kinds, found in windows.items() if found}
    return Examples(joined, topics, np.array(days, np.int64))


def sampled(home: HomeDays, through: date) -> HomeDays:
    """The days and topics that a training reads."""
    recent = pl.col("day").is_between(through - timedelta(HISTORY_DAYS - 1), through)
    chosen = recent & pl.col("topic").is_in(_sample(home.segments.filter("usable", recent)))
    return replace(home, segments=home.segments.filter(chosen), windows=home.windows.filter(chosen))


def _sample(segments: pl.DataFrame) -> list[str]:
    """As many topics as fit, in an order that does not depend on what their names mean."""
    sizes = segments["topic"].value_counts().filter(pl.col("count") > MIN_SEGMENTS).rows()
    sizes.sort(key=lambda size: (zlib.crc32(size[0].encode()), size[0]))
    fitting = np.searchsorted(np.cumsum([count for _, count in sizes]), MOST_SEGMENTS, "right")
    return [topic for topic, _ in sizes[:fitting]]
