"""The rows of drift_scores and drift_latents: writing them, and resuming from them."""

from typing import Any

import msgspec
import numpy as np
import polars as pl

from ghvae.drift.mood.calibration import WARNING_FACTOR
from ghvae.drift.mood.episodes import Episode, direction, read_episode
from ghvae.drift.mood.judge import Judgement
from ghvae.drift.mood.timeline import Timeline
from ghvae.model.arrays import DIMENSIONS, WINDOW_DAYS, rounded
from ghvae.schema.drift import SCORES
from ghvae.schema.mood import LATENTS, MOOD_COLUMNS

MOOD_SCHEMA = SCORES.polars(*(column.name for column in MOOD_COLUMNS))


def conform(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    frame = frame.with_columns(**{name: None for name in schema if name not in frame})
    return frame.select(pl.col(name).cast(kind) for name, kind in schema.items())


def resume(timeline: Timeline, earlier: pl.DataFrame) -> None:
    """Replay stored rows, so that the timeline is as it was after the last of them."""
    if earlier.is_empty():
        return
    scored, row, column = timeline.locate(earlier.filter(pl.col("surprise").is_not_null()))
    timeline.surprise[row, :, column] = scored["surprise"].list.to_array(2).to_numpy()
    timeline.scored[row, column] = timeline.foreseen[row, column] = True
    held, _, _ = timeline.locate(earlier.filter(pl.col("episode_state").is_not_null()))
    for at, day, state in held.select("row", "column", "episode_state").iter_rows():
        timeline.record(at, day, read_episode(state))


class Rows:
    """Collects a timeline's results day by day."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.scored: list[dict[str, Any]] = []
        self.episodes: list[tuple[str, int, int, str]] = []

    def add(self, column: int, judged: Judgement | None, episodes: dict[int, Episode]) -> None:
        timeline = self.timeline
        for row, episode in episodes.items():
            state = msgspec.json.encode(episode).decode()
            day = column + timeline.origin
            self.episodes.append((timeline.topics[row], day, episode.detected, state))
        if judged is None:
            return
        way = judged.evidence.way
        self.scored.append(
            judged.measure._asdict()
            | {
                "row": judged.rows,
                "day": np.full(len(judged.rows), column + timeline.origin),
                "p_value": judged.p_value,
                "direction": direction(way, (judged.whitened.to_raw @ way[..., None])[..., 0]),
                "members": judged.members,
            }
        )

    def frames(self, days: pl.DataFrame, false_alarm_rate: float) -> tuple[pl.DataFrame, ...]:
        """`days` has a row for each topic and day to score, with its counts and its model."""
        scored, latents = self._scored()
        episodes = pl.DataFrame(
            self.episodes,
            {"topic": pl.String, "day": pl.Int32, "episode": pl.Int32, "episode_state": pl.String},
            orient="row",
        ).cast({"day": pl.Date})
        p_value = pl.col("p_value")
        status = (
            pl.when(p_value < false_alarm_rate)
            .then(pl.lit("drift"))
            .when(p_value < WARNING_FACTOR * false_alarm_rate)
            .then(pl.lit("warning"))
            .when(p_value.is_not_null())
            .then(pl.lit("stable"))
            .when("usable")
            .then(pl.lit("warming_up"))
            .otherwise(pl.lit("sparse"))
        )
        scores = days.join(scored, on=["topic", "day"], how="left")
        scores = scores.join(episodes, on=["topic", "day"], how="left")
        scores = scores.with_columns(pl.col("members").fill_null([]), status=status)
        return conform(scores, MOOD_SCHEMA), conform(latents, LATENTS.polars())

    def _scored(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        if not self.scored:
            names = ["expected_sentiment", "expected_low", "expected_high", "volume_ratio"]
            names += ["topic", "day", "drift_score", "p_value", "direction", "members", "surprise"]
            nothing = pl.DataFrame(schema=MOOD_SCHEMA).select(names)
            return nothing, pl.DataFrame(schema=LATENTS.polars())
        got = {key: np.concatenate([day[key] for day in self.scored]) for key in self.scored[0]}
        row, day, members = got["row"], got["day"], got["members"]
        window = day[:, None] + np.arange(-WINDOW_DAYS, 0)
        posts, origin = self.timeline.posts, self.timeline.origin
        volumes = np.where(members, posts[row[:, None], window - origin], np.nan)
        keys = pl.DataFrame(
            {"topic": pl.Series(self.timeline.topics).gather(row), "day": day}
        ).cast({"day": pl.Date})
        member_days = pl.Series(np.where(members, window, np.nan).ravel(), nan_to_null=True)
        member_days = member_days.cast(pl.Int32).cast(pl.Date).reshape(window.shape)
        scored = keys.with_columns(
            expected_sentiment=got["expected"][:, 0],
            expected_low=got["expected"][:, 1],
            expected_high=got["expected"][:, 2],
            volume_ratio=rounded(posts[row, day - origin] / np.nanmedian(volumes, axis=1)),
            drift_score=got["drift_score"],
            p_value=got["p_value"],
            direction=got["direction"],
            members=member_days.arr.to_list().list.drop_nulls(),
            surprise=pl.Series(got["surprise"]).arr.to_list(),
        )
        gaussians = ["segment_mean", "segment_std", "window_mean", "window_std"]
        latents = pl.concat(
            keys.with_columns(dimension=pl.lit(name)).hstack(
                pl.DataFrame(got["latents"][:, at], gaussians, orient="row")
            )
            for at, name in enumerate(DIMENSIONS)
        )
        return scored, latents
