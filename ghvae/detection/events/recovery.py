"""Follow a change of a whole topic until it is back at the level from before it.

A signal's forecast follows a change that lasts, so a signal falls quiet long before that.
"""

import math
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from statistics import mean

from ghvae.detection.events import merge
from ghvae.detection.events.describe import CLEAR_CHANGE, surge_direction
from ghvae.detection.events.history import History, Level, Row, level, standard_error

CALM_DAYS = 3  # closed days at the level before, after which an event has recovered
PATIENCE = timedelta(7)  # after so long, calm days count however few their posts
FOLLOWED = timedelta(21)  # after the signals' last day, a change that goes on is the new normal
BACK = 3.0  # the log-likelihood by which "it is back" must beat "it goes on": odds of 20 to 1
PLAIN = 3  # deviations of an ordinary day's mean; a change of this size is plain to see
RAISED = 2  # times the posts expected, at which a volume has not come back

_MEASURES = {
    "down": ("polarity", -1),
    "up": ("polarity", 1),
    "muted": ("intensity", -1),
    "polarised": ("intensity", 1),
}


def follow_changes(findings: Iterable[Row], history: History) -> list[Row]:
    """One row for each change, from a topic's findings in the order of their alarms."""
    changes: list[Row] = []
    for finding in findings:
        if finding["kind"] in merge.APART_KINDS:
            changes.append(finding)
            continue
        if not finding["direction"]:
            finding["direction"] = surge_direction(finding | history.figures(finding))
        joined = [change for change in changes if merge.coincide(change, finding)]
        if not joined and any(_is_return(finding, change, history) for change in changes):
            continue
        parts = [*(part for change in joined for part in change["parts"]), finding]
        changes = [change for change in changes if change not in joined]
        changes.append(_followed(merge.merged(parts), history) | {"parts": parts})
        history.add(changes[-1])
    return changes


def state(event: Row, closed_through: date) -> str:
    """An event is recovering from its first calm day, until there have been enough of them."""
    if event["ended_on"]:
        return "new_normal" if event["lasted"] else "recovered"
    is_calm = event["latest_day"] < closed_through and event["kind"] not in merge.APART_KINDS
    return "recovering" if is_calm else "open"


def _followed(change: Row, history: History) -> Row:
    if change["kind"] == "surge":
        change["direction"] = surge_direction(change | history.figures(change))
    measure, sign = _MEASURES.get(change["direction"], ("polarity", 0))
    before, during = level(history.before(change), measure), level(history.during(change), measure)
    later = history.between(change["sure_through"] + timedelta(1))
    if before and during:
        size = sign * (during.mean - before.mean)
        if size > CLEAR_CHANGE * standard_error(before, during):
            # What is left of a change counts while it is plain, or a good part of the whole.
            plain = PLAIN * math.sqrt(before.variance(before.posts / len(history.before(change))))
            remainder = sign * min(max(plain, size / 2), size)
            return change | _course(change, later, before, measure, remainder)
    lasted = change["ended_on"] and _volume_lasted(history.during(change), later[:CALM_DAYS])
    return change | {"lasted": bool(lasted)}


def _course(change: Row, later: Sequence[Row], before: Level, measure: str, size: float) -> Row:
    """Page's test: the last changed day is where the evidence for a change of `size` peaks."""
    last, evidence = change["sure_through"], 0.0
    for day in later:
        if posts := day["n_scored"]:
            deviation = day[f"sum_{measure}"] / posts - before.mean
            evidence += size * (deviation - size / 2) / before.variance(posts)
        if evidence > 0:
            last, evidence = day["day"], 0.0
        if not (day["closed"] and change["ended_on"]):  # it ends no sooner than its signals
            continue
        if last - change["sure_through"] >= FOLLOWED:
            return {"latest_day": last, "ended_on": last, "lasted": True}
        calm = day["day"] - last
        if calm >= PATIENCE or (calm.days >= CALM_DAYS and evidence < -BACK):
            return {"latest_day": last, "ended_on": last, "lasted": False}
    return {"latest_day": last, "ended_on": None}


def _volume_lasted(during: Sequence[Row], after: Sequence[Row]) -> bool:
    if not (during and after and during[0]["usual_posts"]):
        return False
    expected = during[0]["usual_posts"] * mean(day["rhythm"] or 0 for day in after)
    return len(during) >= PATIENCE.days and min(d["n_posts"] for d in after) > RAISED * expected


def _is_return(finding: Row, change: Row, history: History) -> bool:
    """Whether the mood has only come back from a change which its forecast had followed."""
    if (
        finding["signals"] != ["mood"]
        or not merge.are_opposite(finding, change)
        or change["lasted"]
    ):
        return False
    if not change["started_on"] < finding["started_on"] <= change["latest_day"] + PATIENCE:
        return False
    measure, sign = _MEASURES[finding["direction"]]
    before, now = level(history.before(change), measure), level(history.during(finding), measure)
    return bool(before and now and sign * (now.mean - before.mean) < abs(finding["size"]) / 2)
