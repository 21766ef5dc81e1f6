"""Follow a change from its first alarm until it has passed, or has become the new normal."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ghvae.drift.arrays import WINDOW_DAYS, Floats, Mask, rounded

OPEN, PASSED, SETTLED = "open", "passed", "settled"

SETTLE_DAYS = 7  # a change that lasts this long is the new normal
LONGEST_DAYS = 14  # after detection; reached only where days are missing
MIN_BASELINE = 4  # members that must come before an episode's first day
PASSED_EVIDENCE = 2.0  # log-likelihood by which "it ended" must beat "it goes on"
CLIP = 4.0  # deviations; a wild first day must not make the following ones look ordinary


@dataclass(frozen=True)
class Episode:
    """What is known of an episode at the end of a day. Days are day numbers."""

    detected: int
    started: int
    last: int  # the latest day that certainly belongs to it
    phase: str = OPEN
    kind: str = "spike"
    direction: str = ""
    change: tuple[float, float] = (0.0, 0.0)  # of polarity and intensity, in raw units

    def restart(self, today: int) -> int:
        """The first day of the new normal."""
        return max(self.started, today - SETTLE_DAYS + 1)


class Recent(NamedTuple):
    """One topic's window days and the day itself, in the model's units."""

    today: int
    deviation: Floats  # [2, days]
    variance: Floats  # [2, days]
    usable: Mask  # [days]
    members: Mask  # [days]
    to_raw: Floats  # [2, 2]

    def index(self, day: int) -> int:
        return max(day - self.today + WINDOW_DAYS, 0)

    def against(self, first: int) -> tuple[Floats, Floats]:
        """Deviations from the members before an index, and their precisions."""
        precision = self.usable / self.variance
        before = (precision * self.members)[:, :first]
        baseline = (before * self.deviation[:, :first]).sum(1) / (before.sum(1) + 1e-9)
        return self.deviation - baseline[:, None], precision


def begin(recent: Recent, days: int, earliest: int) -> Episode:
    """Open an episode on a day of drift, whose likeliest shape is `days` long."""
    today = recent.today
    members = np.flatnonzero(recent.members)
    if len(members) >= MIN_BASELINE:
        earliest = max(earliest, today - WINDOW_DAYS + int(members[MIN_BASELINE - 1]) + 1)
    else:
        earliest = today
    started = max(today - days + 1, earliest)
    while not recent.usable[recent.index(started)]:
        started += 1
    return _described(Episode(today, started, today), recent, today)


def follow(episode: Episode, recent: Recent, drift: bool) -> Episode:
    """The episode after one more scored day."""
    today, first = recent.today, recent.index(episode.started)
    deviation, precision = recent.against(first)
    size = np.sqrt((deviation**2 * precision).sum(0))
    pull = (precision * deviation / np.maximum(size / CLIP, 1))[:, first:].cumsum(1)
    if drift:
        if pull[:, -2] @ deviation[:, -1] < 0:
            return replace(episode, phase=PASSED)
        episode = replace(episode, last=today)

    # Twice the log-likelihood of a change that ran from the first day to each possible last one.
    fit = (pull**2 / (precision[:, first:].cumsum(1) + 1e-9)).sum(0)
    fit = fit[recent.index(episode.last) - first :]
    last = episode.last + int(fit.argmax())
    doubt = (fit.max() - fit[-1]) / 2
    episode = _described(episode, recent, last)
    if doubt > PASSED_EVIDENCE:
        return replace(episode, last=last, phase=PASSED)

    since = episode.detected if episode.kind == "ramp" else episode.started
    lasted = recent.usable[recent.index(since) :].sum() >= SETTLE_DAYS - 2
    if lasted and today - since + 1 >= SETTLE_DAYS and today - episode.detected >= 2:
        if last - episode.detected >= (today - episode.detected) / 2:
            return replace(_described(episode, recent, today), last=today, phase=SETTLED)
        return replace(episode, last=last, phase=PASSED)
    return wait(episode, today)


def wait(episode: Episode, today: int) -> Episode:
    """The episode after a day that says nothing about it."""
    return replace(episode, phase=PASSED) if today - episode.detected >= LONGEST_DAYS else episode


def direction(scores: Floats, change: Floats) -> NDArray[np.str_]:
    """Name changes, from their sizes in deviations and in raw units. Both are [..., 2]."""
    polarity, intensity = np.abs(scores).T
    plain = (polarity > 2) & (np.abs(change[..., 0]) > np.abs(change[..., 1]) / 2)
    rise = scores > 0
    return np.where(
        (polarity >= intensity) | plain,
        np.where(rise[..., 0], "up", "down"),
        np.where(rise[..., 1], "polarised", "muted"),
    )


def _described(episode: Episode, recent: Recent, last: int) -> Episode:
    """Give the episode the kind, direction and size of its days up to `last`."""
    first = recent.index(episode.started)
    span = slice(first, recent.index(last) + 1)
    deviation, precision = (values[:, span] for values in recent.against(first))
    days = deviation.shape[1]
    shapes = np.stack([np.ones(days), np.arange(1, days + 1) / days], axis=1)
    pull, mass = (precision * deviation) @ shapes, precision @ shapes**2 + 1e-9
    step_fit, ramp_fit = (pull**2 / mass).sum(0)
    ramp = int(days > 4 and ramp_fit > step_fit)
    change = rounded(recent.to_raw @ (pull / mass)[:, ramp])
    way = str(direction((pull / np.sqrt(mass))[:, ramp], change))
    kind = "ramp" if ramp else "shift" if days > 3 else "spike"
    return replace(episode, kind=kind, direction=way, change=tuple(change.tolist()))
