"""Why a day had an alarm or had none, and what would have raised one."""

from datetime import tzinfo
from typing import NamedTuple

from ghvae.model.arrays import MIN_SEGMENTS, WINDOW_DAYS
from ghvae.report.facts import Row
from ghvae.report.wording import amount, count, moment, mood, rarity, span


class Thresholds(NamedTuple):
    mood_rate: float  # the p-value at which a day is drift
    surge_rate: float
    min_posts: int


def is_alarm(day: Row) -> bool:
    return day["alarmed_at"] is not None or day["status"] == "drift"


def distance_from_alarm(day: Row, thresholds: Thresholds) -> tuple[float, int]:
    """Least for the day that came nearest; among days that were not judged, for the busiest."""
    pairs = ((day["p_value"], thresholds.mood_rate), (day["surge_p_value"], thresholds.surge_rate))
    return min((1 if p is None else p) / rate for p, rate in pairs), -day["n_posts"]


def mood_reason(day: Row, thresholds: Thresholds, stars: bool) -> str:
    """`day` is a row of sql/report/days.sql."""
    follows = day["in_event"] and day["status"] != "drift"
    if follows and None not in (day["mean_sentiment"], day["mean_before"]):
        mean, before = mood(day["mean_sentiment"], stars), mood(day["mean_before"], stars)
        return f"The mean was {mean}, against {before} before the event."
    if day["p_value"] is None:
        return f"Not judged: {_why_unjudged(day, thresholds.min_posts)}."
    peaks = sorted(day["peaks"] or [day["expected_sentiment"]])
    usual = " or ".join(mood(peak, stars) for peak in peaks)
    seen = (
        f"The mean was {mood(day['mean_sentiment'], stars)}, against {usual} "
        f"expected{f' on a {day_kind}' if (day_kind := day['calendar']) else ''}, and "
        f"{rarity(day['p_value'])} ordinary days look as unusual."
    )
    if pooled := day["pooled_days"]:
        seen += f" It had few posts, so {span(min(pooled), max(pooled))} were judged as one."
    if day["status"] == "drift":
        return f"Drift. {seen}"
    verdict = "A warning, short of drift." if day["status"] == "warning" else "No drift."
    needed = rarity(thresholds.mood_rate) + _drift_from(day, peaks, stars)
    return f"{verdict} {seen} Drift takes {needed}."


def surge_reason(day: Row, thresholds: Thresholds, zone: tzinfo) -> str:
    if day["n_negative"] is None:
        return "Not judged: no run has counted this day's hours."
    if day["surge_p_value"] is None:
        cause = "the topic had too little history" if day["n_posts"] else "no post was collected"
        return f"Not judged: {cause}."
    seen = f"{count(day['n_posts'], 'post')} against {amount(day['expected_posts'])} expected"
    has_sentiment = day["expected_negative"] is not None
    if has_sentiment:
        seen += f", {day['n_negative']:,} negative against {amount(day['expected_negative'])}"
    seen += " so far" * (day["status"] == "open")
    if day["surge"] and day["only_theme"]:
        at = moment(day["alarmed_at"], zone)
        return f"An alarm, raised at {at} by the posts about one thing. In all, {seen}."
    if day["surge"]:
        return f"An alarm, raised at {moment(day['alarmed_at'], zone)}: {seen}."
    if day["in_event"]:
        return f"{seen}. What is expected is the level from before the event."
    reason = (
        f"No surge: {seen}, and {rarity(day['surge_p_value'])} ordinary days have an hour as "
        f"surprising. A surge takes {rarity(thresholds.surge_rate)}"
    )
    needed, counted = day["alarm_negative"], day["n_negative" if has_sentiment else "n_posts"]
    if needed is None:
        return f"{reason}."
    noun = "negative post" if has_sentiment else "post"
    if needed <= counted:  # the figure is for posts that come on top of the usual ones
        return f"{reason}: a little more, or the same {noun}s within fewer hours."
    return f"{reason}: about {count(needed, noun)} in the day, or fewer within a few hours."


def _why_unjudged(day: Row, min_posts: int) -> str:
    if day["status"] == "open":
        return "the mood is judged by the first daily run after the day has ended"
    if not day["n_posts"]:
        return "there were no posts"
    if day["incomplete"]:
        return "hours that usually have many posts are missing, so the day is incomplete"
    if day["n_scored"] < min_posts:
        return (
            f"{day['n_scored']:,} of {count(day['n_posts'], 'post')} had a sentiment, and it "
            f"takes {min_posts} (`min_posts`), with those of the days just before"
        )
    return (
        f"it takes {MIN_SEGMENTS} of the {WINDOW_DAYS} days before with at least "
        f"{count(min_posts, 'post')} each"
    )


def _drift_from(day: Row, peaks: list[float], stars: bool) -> str:
    if day["visible_change"] is None:
        return ""
    low = peaks[0] - day["visible_change"]
    if low < -1:
        return ", which no fall could reach with so few posts or so uneven a history"
    return f": a fall to a mean below {mood(low, stars)}, or a like rise"
