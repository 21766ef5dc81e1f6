"""Whether 03/04/24 is in March or in April: one answer for a whole file, or none."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta

from ghvae.errors import InputError
from ghvae.readers.advice import Choice
from ghvae.readers.times.days import CLOCK, Day, Order

STRAY_SHARE = 0.05  # of rows that may disagree with the rest of their file

_FORMATS: dict[Order, str] = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ymd": "%y/%m/%d"}
_SERIAL_ZERO = date(1899, 12, 30)


def order_of(date_format: str | None) -> Order | None:
    letters = "".join(re.findall(r"%-?([dmy])", (date_format or "").replace("%Y", "%y")))
    return next((order for order in _FORMATS if letters and order.startswith(letters)), None)


def settle_order(
    counts: Counter[str], read: Callable[[str], Day], earliest: date, latest: date
) -> Order:
    """The order that reads a file's written days, where no other does as well."""
    open_days = {written: day for written in sorted(counts) if (day := read(written)).is_open}
    possible = {
        order: {
            written: day.readings[order]
            for written, day in open_days.items()
            if earliest <= day.readings.get(order, date.min) <= latest
        }
        for order in _FORMATS
    }

    def span(order: Order) -> timedelta:
        dates = possible[order].values()
        return max(dates) - min(dates) if dates else timedelta.max

    # 25/03/24 could be in 2025, but that is no rival if it scatters the posts over more years.
    if span("ymd") > min(span("dmy"), span("mdy")):
        del possible["ymd"]
    best, *rivals = sorted(possible, key=lambda order: -sum(counts[one] for one in possible[order]))
    for rival in rivals:
        _check_rival(best, rival, possible, counts)
    _check_half_converted(possible[best], counts, read)
    return best


def _check_rival(
    best: Order, rival: Order, possible: dict[Order, dict[str, date]], counts: Counter[str]
) -> None:
    ours, theirs = possible[best], possible[rival]
    for_best = [written for written in ours if written not in theirs]
    for_rival = [written for written in theirs if written not in ours]
    n_best, n_rival = (sum(counts[one] for one in some) for some in (for_best, for_rival))
    if n_rival > STRAY_SHARE * n_best:
        raise InputError(
            f"its dates are in two orders, as in {_example(for_best[0])!r} and "
            f"{_example(for_rival[0])!r}. Fix them, or name the right one with --date-format."
        )
    differing = [written for written, day in ours.items() if theirs.get(written, day) != day]
    # One date among many may be a slip, and then it must not decide for the rest.
    if differing and n_best <= (counts.total() > 1 / STRAY_SHARE):
        example = _example(differing[0])
        raise Choice(
            f"the date {example!r} may be {ours[differing[0]]} or {theirs[differing[0]]}, and the "
            "others do not tell.",
            *({"date_format": _like(example, order)} for order in (best, rival)),
            otherwise="Name their order with --date-format.",
        )


def _check_half_converted(
    texts: dict[str, date], counts: Counter[str], read: Callable[[str], Day]
) -> None:
    """A spreadsheet of the other order converts the days up to the 12th, and swaps them."""
    converted = {
        _SERIAL_ZERO + timedelta(int(written))
        if re.fullmatch("[34][0-9]{4}", written)
        else read(written).readings.get(None)
        for written in counts
    }
    dates = {day for day in converted if day}
    left = texts.values()
    if len(dates) > 1 and left and max(day.day for day in dates) <= 12 < min(d.day for d in left):
        raise InputError(
            f"dates after the 12th, such as {_example(next(iter(texts)))!r}, are text, and the "
            "others were converted by a spreadsheet, which swaps their day and month. Use the "
            "original export, or add --date-format to take them as they are."
        )


def _example(written: str) -> str:
    found = re.search(r"[0-9]+[^0-9]+[0-9]+([^0-9 ]+[0-9]+)?", written.replace(CLOCK, " "))
    return found[0] if found else written


def _like(example: str, order: Order) -> str:
    """The format of this order, with the example's separator and length of year."""
    separator = next((mark for mark in ".-" if mark in example), "/")
    written = _FORMATS[order].replace("/", separator)
    return written if re.search(r"\d{4}", example) else written.replace("%Y", "%y")
