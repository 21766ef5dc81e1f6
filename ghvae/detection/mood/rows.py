"""The rows of drift_scores and drift_latents: writing them, and resuming from them."""

from typing import Any

import msgspec
import numpy as np
import polars as pl

from ghvae.detection.mood.calendar import HOLIDAY
from ghvae.detection.mood.calibration import strength_for, surprise_for, warning_level
from ghvae.detection.mood.episodes import Episode, direction, read_episode
from ghvae.detection.mood.measure import change_for
from ghvae.detection.mood.tables import LATENTS, MOOD_COLUMNS
from ghvae.detection.mood.timeline import Timeline
from ghvae.detection.mood.verdicts import Verdicts
from ghvae.detection.tables import SCORES
from ghvae.detection.trend import weeks
from ghvae.model.arrays import DIMENSIONS, MEMORY_DAYS, WINDOW_DAYS, Floats, Ints, Mask, rounded

MOOD_SCHEMA = SCORES.polars(*(column.name for column in MOOD_COLUMNS))
RESUMED_FROM = (*weeks.READS, "episode_state", "surprise", "run_surprise", "p_value", "raw_p_value")


def conform(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Columns that the frame lacks are NULL."""
    if frame.is_empty():
        return pl.DataFrame(schema=schema)
    frame = frame.with_columns(**{name: None for name in schema if name not in frame})
    return frame.select(pl.col(name).cast(kind) for name, kind in schema.items())


def resume(timeline: Timeline, earlier: pl.DataFrame) -> None:
    """Replay stored rows, so that the timeline is as it was after the last of them."""
    if earlier.is_empty():
        return
    year, row, column = timeline.locate(earlier.drop_nulls("p_value"), MEMORY_DAYS)
    timeline.close_calls.note(row, column, year["raw_p_value"].to_numpy())
    scored, row, column = timeline.locate(earlier.filter(pl.col("surprise").is_not_null()))
    polarity, intensity = (pl.col("surprise").list.get(at) for at in (0, 1))
    fall, rise = (pl.col("run_surprise").list.get(at).fill_null(polarity) for at in (0, 1))
    scores = scored.select(polarity, intensity=intensity, fall=fall, rise=rise)
    timeline.set_surprises(row, column, scores.to_numpy())
    timeline.set_repeats(row, column)
    held, _, _ = timeline.locate(earlier.filter(pl.col("episode_state").is_not_null()))
    for at, day, state in held.sort("column").select("row", "column", "episode_state").iter_rows():
        timeline.record(at, day, read_episode(state))


class Rows:
    """Collects a timeline's results batch by batch."""

    def __init__(self, timeline: Timeline, false_alarm_rate: float) -> None:
        self.timeline, self.false_alarm_rate = timeline, false_alarm_rate
        self.verdicts: list[dict[str, Any]] = []
        self.episodes: list[tuple[str, int, int, str]] = []

    def add_episode(self, row: int, column: int, episode: Episode) -> None:
        topic, day = self.timeline.topics[row], column + self.timeline.origin
        self.episodes.append((topic, day, episode.detected, msgspec.json.encode(episode).decode()))

    def add_verdicts(self, judged: Verdicts, kept: Mask) -> None:
        way = judged.evidence.way.numpy()
        strength = strength_for(self.false_alarm_rate, judged.close_calls)
        needed = surprise_for(judged.evidence, judged.surprises, strength)
        values = judged.measure._asdict() | {
            "row": judged.rows,
            "column": judged.columns,
            "p_value": judged.p_value,
            "raw_p_value": judged.raw_p_value,
            "direction": direction(way, (judged.whitened.to_raw @ way[..., None])[..., 0]),
            "pool": judged.pool,
            "members": judged.history.members[:, 0],
            "visible_change": rounded(np.minimum(change_for(needed, judged.measure), 2)),
        }
        self.verdicts.append({name: each[kept] for name, each in values.items()})

    def frames(self, days: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """`days` has a row for each topic and day to score, with its counts and its model."""
        episodes = pl.DataFrame(
            self.episodes,
            {"topic": pl.String, "day": pl.Int32, "episode": pl.Int32, "episode_state": pl.String},
            orient="row",
        ).cast({"day": pl.Date})
        at = days["row"].to_numpy().astype(np.int64), days["column"].to_numpy()
        p_value = pl.col("p_value")
        status = (
            pl.when(p_value < self.false_alarm_rate)
            .then(pl.lit("drift"))
            .when(p_value < warning_level(self.false_alarm_rate))
            .then(pl.lit("warning"))
            .when(p_value.is_not_null())
            .then(pl.lit("stable"))
            .when(pl.Series(self.timeline.pool(*at)[:, -1]))
            .then(pl.lit("warming_up"))
            .otherwise(pl.lit("sparse"))
        )
        calendar = pl.when(pl.Series(self.timeline.holiday[at])).then(pl.lit(HOLIDAY))
        scores, latents = days.with_columns(calendar=calendar), pl.DataFrame()
        if self.verdicts:
            got = {key: np.concatenate([x[key] for x in self.verdicts]) for key in self.verdicts[0]}
            scored = ~np.isnan(got["p_value"])
            verdicts = {key: values[scored] for key, values in got.items()}
            latents = self._latents(verdicts)
            for part in (self._surprises(got), self._verdicts(verdicts)):
                scores = scores.join(part, on=["topic", "day"], how="left")
        else:
            scores = scores.with_columns(p_value=pl.lit(None, pl.Float64))
        scores = scores.join(episodes, on=["topic", "day"], how="left").with_columns(status=status)
        scores = conform(scores, MOOD_SCHEMA).with_columns(pl.col("members").fill_null([]))
        return scores, conform(latents, LATENTS.polars())

    def _keys(self, got: dict[str, Any]) -> pl.DataFrame:
        topics = pl.Series(self.timeline.topics).gather(got["row"])
        keys = pl.DataFrame({"topic": topics, "day": got["column"] + self.timeline.origin})
        return keys.cast({"day": pl.Date})

    def _surprises(self, got: dict[str, Any]) -> pl.DataFrame:
        two_kinds = ~np.isnan(got["peaks"][:, :1, 0])
        return self._keys(got).with_columns(
            surprise=_lists(got["surprise"][:, :2]),
            run_surprise=_lists(np.where(two_kinds, got["surprise"][:, 2:], np.nan)),
        )

    def _verdicts(self, got: dict[str, Any]) -> pl.DataFrame:
        row, column, members, posts = got["row"], got["column"], got["members"], self.timeline.posts
        window = column[:, None] + np.arange(-WINDOW_DAYS, 0)
        volumes = _lists(np.where(members, posts[row[:, None], window], np.nan))
        pooled = got["pool"] & (got["pool"].sum(1, keepdims=True) > 1)
        peaks = ("peaks", "peak_lows", "peak_highs", "peak_shares")
        return self._keys(got).with_columns(
            expected_sentiment=got["expected"][:, 0],
            expected_low=got["expected"][:, 1],
            expected_high=got["expected"][:, 2],
            volume_ratio=rounded(posts[row, column] / volumes.list.median().to_numpy()),
            members=self._dates(members, column - 1),
            pooled_days=self._dates(pooled, column),
            **{
                name: got[name]
                for name in ("drift_score", "p_value", "raw_p_value", "direction", "visible_change")
            },
            **{name: _lists(got["peaks"][..., at]) for at, name in enumerate(peaks)},
        )

    def _dates(self, chosen: Mask, last_column: Ints) -> pl.Series:
        days = (last_column + self.timeline.origin)[:, None] + np.arange(1 - chosen.shape[1], 1)
        return _lists(np.where(chosen, days, np.nan)).cast(pl.List(pl.Int32)).cast(pl.List(pl.Date))

    def _latents(self, got: dict[str, Any]) -> pl.DataFrame:
        gaussians = ["segment_mean", "segment_std", "window_mean", "window_std"]
        return pl.concat(
            self._keys(got).with_columns(
                dimension=pl.lit(name), **dict(zip(gaussians, got["latents"][:, at].T, strict=True))
            )
            for at, name in enumerate(DIMENSIONS)
        )


def _lists(values: Floats) -> pl.Series:
    """Each row as a list without its NaNs, or NULL if that leaves nothing."""
    if not len(values):
        return pl.Series(dtype=pl.List(pl.Float64))
    flat = pl.Series(values.ravel(), nan_to_null=True)
    lists = flat.reshape(values.shape).arr.to_list().list.drop_nulls()
    return pl.select(pl.when(lists.list.len() > 0).then(lists)).to_series()
