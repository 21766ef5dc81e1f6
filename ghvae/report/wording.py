"""Numbers and dates as the report spells them."""

import re
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from ghvae.detection.events.wording import STARS_A_UNIT

RAREST = 10_000  # no history is long enough to vouch for longer odds
_SIGNALS = {
    "negative": "negative posts",
    "volume": "the number of posts",
    "theme": "a theme breaking out",
    "silence": "the lack of posts",
    "mood": "the day's mood",
    "trend": "a slow trend",
}


def day(value: date) -> str:
    return f"{value.day} {value:%b %Y}"


def span(first: date, last: date) -> str:
    if first == last:
        return day(first)
    if first.year != last.year:
        return f"{day(first)} to {day(last)}"
    month = "" if first.month == last.month else f" {first:%b}"
    return f"{first.day}{month} to {day(last)}"


def when(first: date, last: date) -> str:
    return f"{'on' if first == last else 'from'} {span(first, last)}"


def moment(instant: datetime, zone: tzinfo) -> str:
    local = instant.astimezone(zone)
    if local.time() == time():
        return f"the end of {day(local.date() - timedelta(1))}"
    return f"{local:%H:%M %Z} on {day(local.date())}"


def dated(sentence: str | None) -> str:
    """An event's summary, with its ISO dates spelled like the page's others."""

    def spelled(found: re.Match[str]) -> str:
        try:
            return day(date.fromisoformat(found[0]))
        except ValueError:  # a title may quote anything
            return found[0]

    return re.sub(r"(?<= )\d{4}-\d\d-\d\d", spelled, sentence or "")


def signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−") if round(value, 2) else "0.00"


def mood(sentiment: float | None, stars: bool) -> str:
    if sentiment is None:
        return ""
    return f"{3 + STARS_A_UNIT * sentiment:.1f}★" if stars else signed(sentiment)


def rating(sentiment: float | None, stars: bool) -> str:
    """One post's."""
    return mood(sentiment, stars).replace(".0★", "★")


def shift(change: float | None, stars: bool) -> str:
    """A difference of two means."""
    if change is None:
        return ""
    return f"{signed(change * STARS_A_UNIT)}★" if stars else signed(change)


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def amount(number: float) -> str:
    """A count that need not be whole, such as an expected one."""
    return f"{number:,.{int(number < 9.95)}f}".removesuffix(".0")


def expected(number: float) -> str:
    return f"{amount(number) if number >= 0.05 else 'none'} expected"


def link(url: str | None) -> str | None:
    """The address, if it is safe to follow."""
    return url if url and re.match(r"https?://", url, re.IGNORECASE) else None


def signals(names: list[str]) -> str:
    return listed([_SIGNALS.get(name, name) for name in names])


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def slice_change(row: dict[str, Any], stars: bool) -> str:
    """A row of the kind `slice`, less its name."""
    share = f"{percent(row['before'])} to {percent(row['during'])} of the posts"
    if row["changed"] == "share":
        what = f"its share grew from {share}"
    else:
        start = row["sentiment_before"]
        path = f"is {mood(row['sentiment'], stars)}"
        if start is not None:
            path = f"went from {mood(start, stars)} to {mood(row['sentiment'], stars)}"
        what = f"its mean {path}" + f", and it grew from {share}" * (row["changed"] == "both")
    carried = f"{percent(row['of_change'])} of the change"
    return f"{what} ({count(row['item_posts'], 'post')}, {carried})."


def rarity(p_value: float) -> str:
    if p_value > 0.5:
        return "most"
    if p_value * RAREST < 1:
        return f"fewer than 1 in {RAREST:,}"
    return f"about 1 in {float(f'{1 / p_value:.2g}'):,.0f}"


_DATES = (day, span, when, moment, dated)
_NUMBERS = (signed, mood, rating, shift, percent, count, amount, expected, rarity)
_OTHERS = (link, signals, slice_change)
FILTERS = {function.__name__: function for function in (*_DATES, *_NUMBERS, *_OTHERS)}
