"""One row for each episode, from the rows of drift_scores that it runs through."""

from typing import Any

import polars as pl

from ghvae.detection.mood.episodes import OPEN, PASSED, SETTLE_DAYS, Episode, read_episode
from ghvae.detection.signal import FINDINGS
from ghvae.model.arrays import from_day_number


def find_events(scores: pl.DataFrame) -> pl.DataFrame:
    """`scores` holds every row of each episode, and of any later one of its topic."""
    latest = (
        scores.filter(pl.col("episode").is_not_null())
        .sort("day")
        .group_by("topic", "episode")
        .agg(pl.col("episode_state").last(), pl.col("p_value").min())
        .with_columns(followed=pl.col("episode") < pl.col("episode").max().over("topic"))
        .sort("topic", "episode")
    )
    rows = [
        _event(topic, read_episode(state), p_value, followed)
        for topic, _, state, p_value, followed in latest.iter_rows()
    ]
    return pl.DataFrame(rows, FINDINGS)


def _event(topic: str, episode: Episode, p_value: float, followed: bool) -> dict[str, Any]:
    # An episode cut short by an opposite change has no closing row: that day is the new one's.
    phase = PASSED if followed and episode.phase == OPEN else episode.phase
    brief = phase == PASSED and episode.last - episode.started + 1 < SETTLE_DAYS
    kind = "spike" if brief else episode.kind
    of_intensity = episode.direction in ("polarised", "muted")
    widest = 1 if of_intensity else 2  # a fitted ramp can overshoot the scale
    size = min(max(episode.change[of_intensity], -widest), widest)
    started, last = from_day_number(episode.started), from_day_number(episode.last)
    return {
        "topic": topic,
        "started_on": started,
        "detected_on": from_day_number(episode.detected),
        "ended_on": None if phase == OPEN else last,
        "kind": "polarisation" if of_intensity else kind,
        "direction": episode.direction,
        "size": size,
        "p_value": p_value,
    }
