"""Judge many days at once, of any topics, and move their episodes on."""

from dataclasses import dataclass

import numpy as np
import torch

from ghvae.detection.mood import episodes
from ghvae.detection.mood.calibration import p_value, raw_p_value, shape_variance
from ghvae.detection.mood.episodes import Episode, Recent
from ghvae.detection.mood.measure import Measure, measure
from ghvae.detection.mood.timeline import LONG_AGO, Timeline
from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS, Floats, Ints, Mask
from ghvae.model.context.whitening import History, Whitened, whiten
from ghvae.model.ghvae import GHVAE
from ghvae.model.shapes import SPAN, Evidence, Surprises, weigh

MIN_MEMBERS = 2  # of a window's segments, once episodes' days are left out


@dataclass(frozen=True)
class Verdicts:
    """Days that were forecast. One whose pool is empty has no verdict, but counts towards a run."""

    rows: Ints
    columns: Ints
    history: History
    whitened: Whitened
    measure: Measure
    surprises: Surprises
    evidence: Evidence
    pool: Mask  # [days, SPAN]
    raw_p_value: Floats  # NaN for a day without a verdict, like `p_value`
    close_calls: Ints
    p_value: Floats


def can_score(timeline: Timeline, rows: Ints, columns: Ints) -> Mask:
    """Which days have posts, and enough days to be compared with."""
    return (
        (timeline.count[rows, columns] > 0)
        & (timeline.window[rows, columns].sum(1) >= MIN_SEGMENTS)
        & (timeline.members(rows, columns).sum(1) >= MIN_MEMBERS)
    )


@torch.no_grad()
def score_batch(timeline: Timeline, rows: Ints, columns: Ints, model: GHVAE) -> Verdicts:
    """Each day is judged as if the earlier ones among these turn out to be ordinary."""
    history = timeline.history(rows, columns, timeline.members(rows, columns))
    whitened = whiten(history, model.two_kinds)
    measured = measure(model, whitened, timeline.offset[rows, :, columns])
    timeline.set_surprises(rows, columns, measured.surprise)

    context, variance = whitened.window.context, whitened.variance[..., -SPAN:]
    scores, counted = timeline.run(rows, columns, SPAN)
    pool = timeline.pool(rows, columns)
    surprises = Surprises(
        scores=torch.from_numpy(scores),
        known=torch.from_numpy(counted).double(),
        pool=torch.from_numpy(pool[:, None]).double(),
        precision=torch.from_numpy(variance[..., -1:] / variance),
        variance=torch.from_numpy(shape_variance(*timeline.past_surprises(rows, columns))),
        dimensions=context.live.sum(2),
    )
    evidence = weigh(surprises, model.encode_shapes(context))
    raw = np.where(pool.any(1), raw_p_value(evidence.strength.numpy()), np.nan)
    timeline.close_calls.note(rows, columns, raw)
    close_calls = timeline.close_calls.count(rows, columns)
    verdict = pool, raw, close_calls, p_value(raw, close_calls)
    return Verdicts(rows, columns, history, whitened, measured, surprises, evidence, *verdict)


def advance(timeline: Timeline, judged: Verdicts, at: int, drift: bool) -> Episode:
    """Open, follow or close an episode, on one judged day that is drift or has one open."""
    row, column = int(judged.rows[at]), int(judged.columns[at])
    recent, running = _recent(timeline, judged, at), timeline.open_episode(row)
    if running:
        episode = episodes.follow(
            running, recent, drift, may_settle=not timeline.known[row, column]
        )
        if not drift or episode.last == recent.today:
            return episode
    previous = timeline.episodes.get(row)
    return episodes.begin(recent, previous.last + 1 if previous else LONG_AGO)


def _recent(timeline: Timeline, judged: Verdicts, at: int) -> Recent:
    whitened, history = judged.whitened, judged.history
    count = history.count[at, :, -WINDOW_DAYS - 1 :]
    return Recent(
        int(judged.columns[at]) + timeline.origin,
        whitened.deviation[at],
        (count > 0) / whitened.variance[at],
        np.append(history.members[at], False),
        whitened.to_raw[at],
        whitened.centre[at],
        count,
        history.covariance[at],
    )
