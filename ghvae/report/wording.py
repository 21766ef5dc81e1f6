"""Numbers and dates as the report spells them."""

import re
from datetime import date

RAREST = 10_000  # no history is long enough to vouch for longer odds


def day(value: date) -> str:
    return f"{value.day} {value:%b %Y}"


def span(first: date, last: date) -> str:
    if first == last:
        return day(first)
    if first.year != last.year:
        return f"{day(first)} to {day(last)}"
    month = "" if first.month == last.month else f" {first:%b}"
    return f"{first.day}{month} to {day(last)}"


def dated(sentence: str) -> str:
    """The sentence with its ISO dates spelled like the page's others."""
    return re.sub(r"\d{4}-\d\d-\d\d", lambda iso: day(date.fromisoformat(iso[0])), sentence)


def signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−") if round(value, 2) else "0.00"


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def strength(p_value: float) -> str:
    return "Strong" if p_value < 1e-4 else "Clear" if p_value < 1e-3 else "Borderline"


def rarity(p_value: float) -> str:
    if p_value * RAREST < 1:
        return f"fewer than 1 in {RAREST:,}"
    return f"about 1 in {float(f'{1 / p_value:.2g}'):,.0f}"


FILTERS = {f.__name__: f for f in (day, span, dated, signed, percent, count, strength, rarity)}
