"""An event's direction, severity and sentence, from the figures of its days."""

from typing import Any

Row = dict[str, Any]

CLEAR_CHANGE = 2  # standard errors of the mean
LEAST_CHANGE = 0.02
SCALE_WIDTH = 2  # a post that turns from the best to the worst moves the sum of sentiment by this


def surge_direction(surge: Row) -> str:
    """Praise is a rise. More posts that are neither praise nor negative are only busy."""
    change = surge["mean_change"]
    if change and abs(change) > max(CLEAR_CHANGE * surge["standard_error"], LEAST_CHANGE):
        return "up" if change > 0 else "down"
    if {"term", "theme"} & set(surge["signals"]):
        return "down"
    return "down" if "negative" in surge["signals"] and not _is_no_worse(surge) else "busy"


def _is_no_worse(surge: Row) -> bool:
    """Good news brings more negative posts too, but a smaller share, and the mean does not fall."""
    if surge["mean_change"] is None or surge["mean_change"] < 0:
        return False
    usual_share = surge["expected_negative"] / max(surge["expected_posts"], 0.01)
    return surge["negative_during"] < usual_share * surge["posts_during"]


def severity(event: Row) -> float:
    """Posts beyond the usual: those added, those that turned negative, or those that turned."""
    added = (
        event[f"{name}_during"] - event[f"expected_{name}"]
        for name in ("posts", "negative")
        if event[f"expected_{name}"] is not None
    )
    turned = abs(event["size"] or 0) * event["n_scored"] / SCALE_WIDTH
    if event["kind"] == "trend":
        return round(turned / 2, 1)  # the change so far is twice its mean over the days
    return round(max([turned, *added]), 1)


def summary(event: Row) -> str:
    first, last = event["started_on"], event["latest_day"]
    if first == last:
        when = f"on {first}"
    else:
        when = f"from {first} to {last}" if event["ended_on"] else f"from {first}"
    if event["kind"] != "surge":
        if not set(event["signals"]) - {"mood", "trend"}:
            return event["summary"]
        return f"{event['summary']} {when.capitalize()} there were {_counts(event)}."
    if set(event["signals"]) - {"mood"} == {"term"}:
        what = f"A burst of “{event['term']}” in negative posts"
    else:
        what = _SURGES[event["direction"]]
    change = event["size"]
    if change is None:
        return f"{what} {when}: {_counts(event)}."
    if round(change, 2) == 0:
        return f"{what} {when}: {_counts(event)}; mean sentiment held."
    verb = "rose" if change > 0 else "fell"
    return f"{what} {when}: {_counts(event)}; mean sentiment {verb} by {abs(change):.2f}."


_SURGES = {"down": "Negative posts surged", "up": "Praise surged", "busy": "Posts surged"}


def _counts(event: Row) -> str:
    posts = f"{event['posts_during']:,} posts against {_about(event['expected_posts'])} expected"
    if event["direction"] == "up" or event["expected_negative"] is None:
        return posts
    negative = f"{event['negative_during']:,} negative against {_about(event['expected_negative'])}"
    return f"{posts}, {negative}"


def _about(expected: float | None) -> str:
    return "none" if expected is None else f"{expected:,.{int(expected < 9.95)}f}"
