"""An event in words: its title, and one sentence that can be forwarded."""

from collections.abc import Mapping
from typing import Any

Row = Mapping[str, Any]

STATES = {
    "open": "Open",
    "recovering": "Recovering",
    "recovered": "Recovered",
    "new_normal": "New normal",
}
STARS_A_UNIT = 2  # sentiment from -1 to 1 is one star to five

_SURGES = {"down": "Negative posts surged", "up": "Praise surged", "busy": "Posts surged"}
_MOODS = {
    "down": "Sentiment fell",
    "up": "Sentiment rose",
    "polarised": "Opinion polarised",
    "muted": "Opinion grew muted",
}


def has_stars(scale: str | None) -> bool:
    """`scale` is that of the table `topics`."""
    return scale == "scores 1 to 5"


def plain_title(event: Row) -> str:
    """For an event whose posts have no words."""
    if event["kind"] == "silence":
        return "Posts have all but stopped" if event["posts_during"] else "Posts have stopped"
    if event["kind"] == "surge":
        return _SURGES[event["direction"]]
    return _MOODS[event["direction"]] + " slowly" * (event["kind"] == "trend")


def summary(event: Row, stars: bool) -> str:
    """The title, then how many, against how many, since when and in which version."""
    title = event["title"]
    stop = "" if title.endswith(("?", "!", "…", "。")) else "."
    if event["kind"] == "silence":
        return f"{title}{stop} {_silence(event)}"
    if event["kind"] == "trend":
        return f"{title}{stop} {_when(event)} {_trend(event, stars)}."
    were = "there were" if event["ended_on"] else "there have been"
    told = _thing(event, stars) if event["about"] else _whole_topic(event, stars)
    return f"{title}{stop} {_when(event)} {were} {told}."


def sentence(event: Row) -> str:
    """The summary, less its title."""
    return (event["summary"] or "").removeprefix(event["title"] or "").lstrip(". ")


def _change_of_mean(before: float, after: float, stars: bool) -> str:
    name = "the mean rating" if stars else "mean sentiment"
    first, last, unit = _mean(before, stars), _mean(after, stars), " stars" * stars
    if first == last:
        return f"{name} held at {last}{unit}"
    return f"{name} {'rose' if after > before else 'fell'} from {first} to {last}{unit}"


def _when(event: Row) -> str:
    first, last = event["started_on"], event["ended_on"]
    if not last:
        return f"Since {first}"
    return f"On {first}" if first == last else f"From {first} to {last}"


def _thing(event: Row, stars: bool) -> str:
    told = f"{_posts(event['posts_about'])} about this"
    told += f" against {_about(event['expected_about'])} expected"
    if event["version"]:
        told += f", {event['version_share']:.0%} of them in version {event['version']}"
    if {"negative", "volume"} & set(event["signals"]):
        told += f"; in all, {_counts(event)}"
    if event["signals"] != ["theme"] and event["mean_change"] is not None:
        told += f"; {_change_of_mean(event['mean_before'], event['mean_during'], stars)}"
    elif None not in (event["mean_about"], event["mean_before"]):
        own, usual = (_mean(event[name], stars) for name in ("mean_about", "mean_before"))
        told += f"; they average {own} stars" if stars else f"; their mean sentiment is {own}"
        told += f", against {usual} for the topic before"
    return told


def _whole_topic(event: Row, stars: bool) -> str:
    told = _counts(event)
    if event["kind"] == "polarisation":
        verb = "rose" if event["size"] > 0 else "fell"
        told += f"; the strength of feeling {verb} by {abs(event['size']):.2f}"
    elif event["mean_change"] is not None:
        told += f"; {_change_of_mean(event['mean_before'], event['mean_during'], stars)}"
    if event["version"]:
        told += f", above all in version {event['version']}"
    return told


def _trend(event: Row, stars: bool) -> str:
    size, verb = abs(event["size"]), "rose" if event["size"] > 0 else "fell"
    if stars:
        return f"the mean rating {verb} slowly, by {size * STARS_A_UNIT:.1f} stars"
    return f"mean sentiment {verb} slowly, by {size:.2f}"


def _silence(event: Row) -> str:
    expected = f"against {_about(event['expected_posts'])} expected"
    if event["ended_on"] or event["posts_during"]:
        were = "there were" if event["ended_on"] else "there have been"
        told = f"{_when(event)} {were} {_posts(event['posts_during'])}, {expected}."
    else:
        told = f"There has been no post since {event['last_post_on']}, {expected}."
    return f"{told} {event['cause']}" if event["cause"] and not event["ended_on"] else told


def _counts(event: Row) -> str:
    posts = _posts(event["posts_during"])
    if event["expected_posts"] is None:
        return posts
    posts += f" against {_about(event['expected_posts'])} expected"
    if event["direction"] == "up" or event["expected_negative"] is None:
        return posts
    negative = f"{event['negative_during']:,} negative against {_about(event['expected_negative'])}"
    return f"{posts}, {negative}"


def _mean(sentiment: float, stars: bool) -> str:
    return f"{3 + STARS_A_UNIT * sentiment:.1f}" if stars else f"{sentiment:+z.2f}"


def _posts(number: int) -> str:
    return f"{number:,} post{'s' * (number != 1)}"


def _about(expected: float) -> str:
    return f"{expected:,.{int(expected < 9.95)}f}" if expected >= 0.05 else "none"
