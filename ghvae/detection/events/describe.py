"""An event's direction and severity, from the figures of its days."""

from typing import Any

Row = dict[str, Any]

CLEAR_CHANGE = 2  # standard errors of the mean
LEAST_CHANGE = 0.02
SCALE_WIDTH = 2  # a post that turns from the best to the worst moves the sum of sentiment by this


def surge_direction(surge: Row) -> str:
    """Praise is a rise. More posts that are neither praise nor negative are only busy."""
    change, is_negative = surge["mean_change"], "negative" in surge["signals"]
    # A flood of complaints may be milder than the usual ones, and is still no praise.
    if is_negative and (surge["mean_during"] or 0) < 0:
        return "down"
    if change and abs(change) > max(CLEAR_CHANGE * surge["standard_error"], LEAST_CHANGE):
        return "up" if change > 0 else "down"
    return "down" if is_negative and not _is_no_worse(surge) else "busy"


def _is_no_worse(surge: Row) -> bool:
    """Good news brings more negative posts too, but a smaller share, and the mean does not fall."""
    if surge["mean_change"] is None or surge["mean_change"] < 0:
        return False
    usual_share = surge["expected_negative"] / max(surge["expected_posts"], 0.01)
    return surge["negative_during"] < usual_share * surge["posts_during"]


def severity(event: Row) -> float:
    """Posts beyond the usual: those added, turned negative, turned or missing, or about a thing."""
    if event["kind"] == "silence":
        return round(event["expected_posts"] - event["posts_during"], 1)
    about = event["posts_about"] - event["expected_about"] if event["about"] else 0
    if event["signals"] == ["theme"]:
        return round(max(about, 0), 1)
    added = (
        event[f"{name}_during"] - event[f"expected_{name}"]
        for name in ("posts", "negative")
        if event[f"expected_{name}"] is not None
    )
    turned = abs(event["size"] or 0) * event["n_scored"] / SCALE_WIDTH
    if event["kind"] == "trend":
        return round(turned / 2, 1)  # the change so far is twice its mean over the days
    return round(max([about, turned, *added]), 1)
