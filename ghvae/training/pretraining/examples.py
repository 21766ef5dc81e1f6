"""From simulated streams to what the networks are trained on, by the code that scores real days.

No alarm is raised here. The simulator says which days would have been incidents.
"""

import numpy as np
import torch

from ghvae.detection.mood.states import Outcome, Role
from ghvae.detection.mood.timeline import Timeline
from ghvae.detection.mood.verdicts import can_score, score_batch
from ghvae.model.arrays import LOOKBACK_DAYS, WINDOW_DAYS, Ints, Mask
from ghvae.model.context.whitening import whiten
from ghvae.model.ghvae import GHVAE
from ghvae.model.shapes import SPAN
from ghvae.model.training import Runs
from ghvae.model.window import Window
from ghvae.training.pretraining import family

DAYS = 140
MIN_POSTS = 5
STREAMS_AT_ONCE, DAYS_AT_ONCE = 250, 256
FORECASTS = 12  # from each stream; more would be too alike to add much
CHANGES = 8  # planted in each stream, one at a time
QUIET_SHARE = 0.5  # of a stream's quiet days that are kept


def forecast_examples(rng: np.random.Generator, streams: int, two_kinds: bool) -> Window:
    """Windows, each with the day that followed it."""
    windows = []
    for _ in range(0, streams, STREAMS_AT_ONCE):
        timeline = _timeline(rng, family.simulate(rng, min(streams, STREAMS_AT_ONCE), DAYS))
        # An incident's first day is forecast too: the model must learn that wild days happen.
        first = (timeline.role == Role.ORDINARY) | (timeline.outcome == Outcome.FIRST_ALARM)
        # The mean of a post or two has few values. Fitting those would make the tails too light.
        chosen = first & (timeline.count >= MIN_POSTS)
        chosen &= rng.random(first.shape) < FORECASTS / DAYS
        for rows, columns in _batches(timeline, chosen):
            history = timeline.history(rows, columns, timeline.members(rows, columns))
            windows.append(whiten(history, two_kinds).window.float())
    return Window.concat(windows)


def change_examples(rng: np.random.Generator, streams: int, model: GHVAE) -> tuple[Runs, Runs]:
    """The surprises of quiet days, and of the days on which a planted change is due."""
    quiet, changed = [], []
    for done in range(0, streams, STREAMS_AT_ONCE):
        ordinary = family.simulate(rng, min(streams, STREAMS_AT_ONCE), DAYS)
        timeline = _timeline(rng, ordinary)
        quiet_days = (timeline.count > 0) & (timeline.role == Role.ORDINARY)
        quiet_days &= rng.random(quiet_days.shape) < QUIET_SHARE
        quiet += _runs(timeline, timeline.count > 0, quiet_days, model, 0)
        untouched = [x.copy() for x in (timeline.mean, timeline.covariance, timeline.surprise)]
        for change in range(CHANGES):
            first = rng.integers(SPAN, DAYS - SPAN - 2, len(ordinary.count))
            planted = family.plant(rng, ordinary, first)
            _draw(rng, timeline, planted.streams, planted.due)
            due = _padded(planted.due) & (timeline.role == Role.ORDINARY)
            group = done * CHANGES + change * STREAMS_AT_ONCE
            changed += _runs(timeline, due, due & (timeline.count > 0), model, group)
            timeline.mean, timeline.covariance, timeline.surprise = (x.copy() for x in untouched)
    return Runs.concat(quiet), Runs.concat(changed)


def _runs(timeline: Timeline, days: Mask, kept: Mask, model: GHVAE, group: int) -> list[Runs]:
    """Judge `days`, and return the `kept` ones. Each stream's days share a group."""
    result = []
    for rows, columns in _batches(timeline, days):
        judged = score_batch(timeline, rows, columns, model)
        summary = judged.whitened.window.context.summary
        runs = Runs(judged.surprises, summary, summary.new_tensor(group + rows))
        result.append(runs[torch.from_numpy(kept[rows, columns])].float())
    return result


def _batches(timeline: Timeline, days: Mask) -> list[tuple[Ints, Ints]]:
    """Those of the days that can be judged, earliest first."""
    columns, rows = np.nonzero(days.T)
    possible = np.flatnonzero(can_score(timeline, rows, columns))
    parts = np.split(possible, range(DAYS_AT_ONCE, len(possible), DAYS_AT_ONCE))
    return [(rows[part], columns[part]) for part in parts if len(part)]


def _timeline(rng: np.random.Generator, streams: family.Streams) -> Timeline:
    timeline = Timeline([""] * len(streams.count), 0, DAYS - 1, MIN_POSTS)
    timeline.count = timeline.posts = _padded(streams.count).astype(float)
    before = np.arange(timeline.days)[:, None] + np.arange(-WINDOW_DAYS, 0)
    timeline.window = timeline.count[:, before.clip(0)] > 0
    _draw(rng, timeline, streams, streams.count > 0)
    incident = _padded(streams.incident) & (timeline.count > 0)
    timeline.role[incident] = Role.INCIDENT
    timeline.outcome[incident] = Outcome.FOLLOW_UP
    timeline.outcome[incident & ~np.roll(incident, 1, -1)] = Outcome.FIRST_ALARM
    return timeline


def _draw(
    rng: np.random.Generator, timeline: Timeline, streams: family.Streams, days: Mask
) -> None:
    rows, columns = np.nonzero(days)
    mean, products = np.split(streams.moments(rng, rows, columns), [2], -1)
    timeline.mean[rows, :, columns + LOOKBACK_DAYS] = mean
    covariance = products - mean[:, [0, 0, 1]] * mean[:, [0, 1, 1]]
    timeline.covariance[rows, :, columns + LOOKBACK_DAYS] = covariance


def _padded(values: np.ndarray) -> np.ndarray:
    return np.pad(values, ((0, 0), (LOOKBACK_DAYS, 0)))
