"""Judge one day for many topics at once, and move their episodes on."""

from dataclasses import dataclass

import numpy as np

from ghvae.drift.mood import episodes
from ghvae.drift.mood.calibration import p_value, shape_variance
from ghvae.drift.mood.episodes import Episode, Recent
from ghvae.drift.mood.measure import Measure, measure
from ghvae.drift.mood.shapes import SPAN, Evidence, weigh
from ghvae.drift.mood.timeline import LONG_AGO, Timeline
from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS, Floats, Ints, Mask
from ghvae.model.context.whitening import Whitened, whiten
from ghvae.model.ghvae import GHVAE


@dataclass(frozen=True)
class Judgement:
    """The topics that could be scored on a day."""

    rows: Ints
    column: int
    members: Mask
    whitened: Whitened
    measure: Measure
    evidence: Evidence
    p_value: Floats
    fresh: Mask  # no episode was open when the day began


def judge(timeline: Timeline, rows: Ints, column: int, model: GHVAE) -> Judgement | None:
    """Score those of the topics that have a usable segment on the day and enough before it."""
    usable = timeline.count[rows, column - WINDOW_DAYS : column + 1] > 0
    rows = rows[usable[:, -1] & (usable[:, :-1].sum(1) >= MIN_SEGMENTS)]
    members = timeline.members(rows, column)
    enough = members.sum(1) >= 2
    rows, members = rows[enough], members[enough]
    if not len(rows):
        return None

    whitened = whiten(timeline.history(rows, column, members))
    measured = measure(model, whitened)
    timeline.surprise[rows, :, column] = measured.surprise
    timeline.scored[rows, column] = timeline.foreseen[rows, column] = True

    days = slice(column - SPAN + 1, column + 1)
    known = timeline.scored[rows, None, days] & ~timeline.spent[rows, None, days]
    variance = shape_variance(*timeline.past_surprises(rows, column))
    dimensions = whitened.window.context.live.sum((1, 2)).numpy()
    evidence = weigh(timeline.surprise[rows, :, days], known, variance, dimensions)
    fresh = np.array([timeline.open_episode(row) is None for row in rows.tolist()])
    return Judgement(
        rows, column, members, whitened, measured, evidence, p_value(evidence.strength), fresh
    )


def advance(
    timeline: Timeline, rows: Ints, column: int, judged: Judgement | None, false_alarm_rate: float
) -> dict[int, Episode]:
    """Open, follow and close episodes. Returns the one that each topic's row for the day holds."""
    today = column + timeline.origin
    running = {row: episode for row in rows.tolist() if (episode := timeline.open_episode(row))}
    result = {row: episodes.wait(episode, today) for row, episode in running.items()}
    if judged is not None:
        drift = judged.p_value < false_alarm_rate
        for at in np.flatnonzero(drift | ~judged.fresh).tolist():
            row = int(judged.rows[at])
            recent = _recent(timeline, judged, at)
            if row in running:
                result[row] = episodes.follow(running[row], recent, drift[at])
            if drift[at] and (row not in running or result[row].last < today):
                previous = timeline.episodes.get(row)
                result[row] = episodes.begin(recent, previous.last + 1 if previous else LONG_AGO)
    for row, episode in result.items():
        timeline.record(row, column, episode)
    return result


def _recent(timeline: Timeline, judged: Judgement, at: int) -> Recent:
    column, whitened = judged.column, judged.whitened
    row, days = judged.rows[at], slice(column - WINDOW_DAYS, column + 1)
    count = timeline.count[row, None, days]
    return Recent(
        column + timeline.origin,
        whitened.deviation[at],
        (count > 0) / whitened.variance[at],
        np.append(judged.members[at], False),
        whitened.to_raw[at],
        whitened.centre[at],
        count,
        timeline.covariance[row, :, days],
    )
