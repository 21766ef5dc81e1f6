"""Follow a change from its first alarm until it has passed, or has become the new normal."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np
from numpy.typing import NDArray

from ghvae.model.arrays import WINDOW_DAYS, Floats, Mask, rounded
from ghvae.model.context.covariance import pooled_covariance

OPEN, PASSED, SETTLED = "open", "passed", "settled"

SETTLE_DAYS = 7  # a change that holds this long is the new normal
STEADY = 0.2  # the share of its size by which a change may move in that time, and still hold
LONGEST_DAYS = 21  # after detection, when even a change that still moves is closed
LONGEST_LEAD = 14  # days by which a change can have begun before its detection
MIN_BASELINE = 4  # members that must come before an episode's first day
PASSED_EVIDENCE = 2.0  # log-likelihood by which "it ended" must beat "it goes on"
LARGEST_STRETCH = 2.0  # of the deviation of posts, across a change that history survives
CLIP = 4.0  # deviations; a wild first day must not make the following ones look ordinary

# The courses that a change can take: it starts on some day, and takes some days to reach its
# size. In log-likelihood, a course must earn each departure from "all at once, when detected".
RISES = np.array([1, 5, 8, 12, 18, 28])
RAMP_COST, LEAD_COST = 1.5, 0.7
_AGE = np.arange(WINDOW_DAYS + 1) - np.arange(WINDOW_DAYS + 1)[:, None]
COURSES = ((_AGE[:, None] + 1) / RISES[:, None]).clip(0, 1)  # [first day, rise, day]


@dataclass(frozen=True)
class Episode:
    """What is known of an episode at the end of a day. Days are day numbers."""

    detected: int
    earliest: int  # it cannot have started before this day
    started: int
    last: int  # the latest day that certainly belongs to it
    phase: str = OPEN
    kind: str = "spike"
    direction: str = ""
    change: tuple[float, float] = (0.0, 0.0)  # of polarity and intensity, in raw units
    # Once settled: the rows of the affine map that takes earlier days' means to the new normal.
    carry: tuple[tuple[float, ...], ...] = ()

    @property
    def restart(self) -> int:
        """The first day of the new normal."""
        return max(self.started, self.last - SETTLE_DAYS + 1)


@dataclass(frozen=True)
class Recent:
    """One topic's window days and the day itself, in the model's units."""

    today: int
    deviation: Floats  # [2, days]
    precision: Floats  # [2, days] 0 where a day is not usable
    members: Mask  # [days]
    to_raw: Floats  # [2, 2]
    centre: Floats  # [2] in raw units, like the next two
    count: Floats  # [1, days]
    covariance: Floats  # [3, days]

    def index(self, day: int) -> int:
        return max(day - self.today + WINDOW_DAYS, 0)

    def usable_since(self, day: int) -> int:
        return int(np.count_nonzero(self.precision[0, self.index(day) :]))


def read_episode(state: str) -> Episode:
    return msgspec.json.decode(state, type=Episode)


def begin(recent: Recent, earliest: int) -> Episode:
    """Open an episode on a day of drift."""
    today = recent.today
    baseline = np.flatnonzero(recent.members)[:MIN_BASELINE]
    earliest = max(earliest, today - LONGEST_LEAD, today - WINDOW_DAYS + int(baseline[-1]) + 1)
    return _described(Episode(today, earliest, today, today), recent, today)


def follow(episode: Episode, recent: Recent, drift: bool, may_settle: bool) -> Episode:
    """The episode after one more scored day. A known day may not settle a new normal."""
    today, first = recent.today, recent.index(episode.started)
    before = recent.precision * recent.members
    baseline = (before * recent.deviation).sum(1, keepdims=True) / before.sum(1, keepdims=True)
    deviation, precision = (recent.deviation - baseline)[:, first:], recent.precision[:, first:]
    size = np.sqrt((deviation**2 * precision).sum(0))
    score = (precision * deviation / np.maximum(size / CLIP, 1)).cumsum(1)
    if drift:
        if score[:, -2] @ deviation[:, -1] < 0:
            return replace(episode, phase=PASSED)
        episode = replace(episode, last=today)

    # The log-likelihood of a change that ran from the first day to each possible last one.
    fit = (score**2 / (2 * precision.cumsum(1) + 1e-9)).sum(0)[recent.index(episode.last) - first :]
    last = episode.last + int(fit.argmax())
    episode = _described(episode, recent, last)
    if fit.max() - fit[-1] > PASSED_EVIDENCE:
        return replace(episode, last=last, phase=PASSED)

    age = today - episode.detected
    out_of_time = age >= LONGEST_DAYS or recent.members.sum() < MIN_BASELINE
    if out_of_time or (may_settle and _has_held(episode, recent)):
        if not may_settle or last - episode.detected < age / 2:
            return replace(episode, last=last, phase=PASSED)
        return _settled(_described(replace(episode, last=today), recent, today), recent)
    return episode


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


def _has_held(episode: Episode, recent: Recent) -> bool:
    """Whether the change is a week old, and has neither grown nor faded over that week."""
    ramp = episode.kind == "ramp"
    since = episode.detected if ramp else episode.started
    if recent.today - since < SETTLE_DAYS - 1 or recent.today - episode.detected < 2:
        return False
    if recent.usable_since(since) < SETTLE_DAYS - 2:
        return False
    way = np.linalg.solve(recent.to_raw, episode.change)
    precision = recent.precision[:, -SETTLE_DAYS:]
    time = np.arange(SETTLE_DAYS) - (precision @ np.arange(SETTLE_DAYS) / precision.sum(1))[:, None]
    slope = way @ (precision * time * recent.deviation[:, -SETTLE_DAYS:]).sum(1)
    mass = way**2 @ (precision * time**2).sum(1) + 1e-9
    significant = not -2.5 < slope / np.sqrt(mass) < (1 if ramp else 2.5)
    return not (significant and abs(slope / mass) * SETTLE_DAYS > STEADY)


def _settled(episode: Episode, recent: Recent) -> Episode:
    """Close an episode as the new normal, with a way to carry the longer history over to it.

    That history still tells of rhythm and spread, once it has the new level and the new shape of
    posts. Where that shape has changed beyond recognition, the history is given up.
    """
    since = np.arange(WINDOW_DAYS + 1) >= recent.index(episode.restart)
    before, after = (
        np.linalg.cholesky(pooled_covariance(recent.covariance, recent.count * days)[1])
        for days in (recent.members, since)
    )
    stretch = after @ np.linalg.inv(before)
    if np.abs(np.log(stretch.diagonal())).max() > np.log(LARGEST_STRETCH):
        return replace(episode, phase=SETTLED)
    offset = recent.centre + episode.change - stretch @ recent.centre
    carry = rounded(np.column_stack([stretch, offset]))
    return replace(episode, phase=SETTLED, carry=tuple(map(tuple, carry.tolist())))


def _described(episode: Episode, recent: Recent, last: int) -> Episode:
    """Give the episode the first day, kind, direction and size that best fit its days to `last`."""
    detected, end = recent.index(episode.detected), recent.index(last) + 1
    counted = recent.members.copy()
    counted[recent.index(episode.started) :] = True
    weight = (recent.precision * counted)[:, :end]
    total = weight.sum(1, keepdims=True)
    deviation = recent.deviation[:, :end]
    deviation = deviation - (weight * deviation).sum(1, keepdims=True) / total

    firsts = np.arange(min(max(recent.index(episode.earliest), 1), detected), detected + 1)
    courses = COURSES[firsts, :, :end]
    score = courses @ (weight * deviation).T
    mass = courses**2 @ weight.T - (courses @ weight.T) ** 2 / total.T + 1e-9
    fit = (score**2 / mass).sum(-1) / 2
    fit -= RAMP_COST * (RISES > 1) + LEAD_COST * (firsts < detected)[:, None]
    # A change starts on a day with posts, and a ramp of under five days is no ramp.
    fit[(weight[0, firsts] == 0)[:, None] | ((RISES > 1) & (end - firsts < 5)[:, None])] = -np.inf
    # Rounding breaks ties, such as two ramps that are both still rising, the same way every time.
    best = np.unravel_index(fit.round(4).argmax(), fit.shape)

    first = int(firsts[best[0]])
    change = rounded(recent.to_raw @ (score[best] / mass[best] * courses[best][-1]))
    return replace(
        episode,
        started=recent.today - WINDOW_DAYS + first,
        kind="ramp" if best[1] else "shift" if end - first > 3 else "spike",
        direction=str(direction(score[best] / np.sqrt(mass[best]), change)),
        change=tuple(change.tolist()),
    )
