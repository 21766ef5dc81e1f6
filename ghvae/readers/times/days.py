"""What is left of a written time once its clock is taken out: the day, and perhaps a zone.

A file has few distinct ones, so they are read one by one.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, tzinfo
from typing import Literal, NamedTuple

from ghvae.readers.times.zones import (
    HOURS_BY_ABBREVIATION,
    LONG_NAME,
    SHARED_ABBREVIATIONS,
    fixed_offset,
)

Order = Literal["dmy", "mdy", "ymd"]

CLOCK = "\x1f"  # stands where the clock was

_MONTH_NAMES = """
    january januar janvier enero janeiro gennaio januari janner ocak stycznia января
    february februar fevrier febrero fevereiro febbraio februari subat lutego февраля
    march marz mrz mars marzo marco maart mrt maret mart marca марта
    april avril abril aprile nisan kwietnia апреля
    may mai mayo maio maggio mei mayıs maja мая
    june juni juin junio junho giugno haziran czerwca июня
    july juli juillet julio julho luglio temmuz lipca июля
    august aout agosto augustus augusti agustus sierpnia августа
    september septembre septiembre setembro settembre eylul wrzesnia сентября
    october oktober octobre octubre outubro ottobre ekim pazdziernika октября
    november novembre noviembre novembro kasım listopada ноября
    december dezember decembre diciembre dezembro dicembre desember aralık grudnia декабря
"""
_MONTHS = [line.split() for line in _MONTH_NAMES.strip().splitlines()]
_FILLER = re.compile(
    r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|at|of|on|the|st|nd|rd|th|t|de|um|uhr"
    r"|a|las|er|h|mo|di|mi|do|fr|sa|so|(mon|diens|donners|frei|sams|sonn)tag|mittwoch"
    r"|(lun|mar|mercre|jeu|vendre|same)di|dimanche|lunes|martes|miercoles|jueves|viernes|sabado"
    r"|domingo|[年月日号년월일гв]|года|pukul|日?(星期|周).|日?.曜日"
)
_HALF_DAY = re.compile(
    rf"(?<={CLOCK})\s*(?:(a\.? ?m\b\.?)|(p\.? ?m\b\.?))"
    "|(上午|凌晨|早上|午前|오전)|(下午|晚上|中午|午後|오후)"
)
_OFFSET = re.compile(rf"{CLOCK}\s*(?:utc|gmt)?\s*([-+−])(\d\d?)(?::?(\d\d))?(?!\d)")
_DATE_AFTER_WORDS = re.compile(
    r"(?:[^\W\d_]+[:,.]? )+?(?P<date>(?:(?P<before>[^\W\d_]{3,})\.? \d\d?(?:st|nd|rd|th)?"
    r"|\d\d?\.? (?:de )?(?P<after>[^\W\d_]{3,})\.?),? (?:de )?\d{4})"
)
_RELATIVE = re.compile(r"[a-z] ago$|today|yesterday|just now|前|刚刚|今天|昨天")

# What can be wrong with a time.
UNREADABLE = "is unreadable"
NO_YEAR = "has no year"
NO_DAY = "names a month, and no day of it"
RELATIVE = "is relative to an unknown moment; export whole dates"
SHARED_ZONE = "names one of several zones"
NO_SUCH_DAY = "is on no day of the calendar"


class Day(NamedTuple):
    """`readings` has one date, under None, unless the order of its numbers is open."""

    readings: dict[Order | None, date]
    offset: int | None = None  # seconds ahead of UTC
    afternoon: bool | None = None  # None on a 24-hour clock
    fault: str | None = None

    @property
    def is_open(self) -> bool:
        return bool(self.readings) and None not in self.readings


def read_day(written: str, year: int | None, zone: tzinfo) -> Day:
    text = unicodedata.normalize("NFKD", written[:100]).casefold()
    text = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", text))
    afternoon = offset = None
    if half := _HALF_DAY.search(text):
        afternoon, text = bool(half[2] or half[4]), text.replace(half[0], "", 1)
    if _RELATIVE.search(text):
        return Day({}, fault=RELATIVE)
    if found := _OFFSET.search(text):
        hours, minutes = int(found[2]), int(found[3] or 0)
        if hours > 14 or minutes > 59:
            return Day({}, fault=UNREADABLE)
        offset = (1 if found[1] == "+" else -1) * (3600 * hours + 60 * minutes)
        text = re.sub(r"\(.*\)|\[.*\]", "", text.replace(found[0], " "))  # the zone's name
    if (named := LONG_NAME.search(text)) and (named_offset := fixed_offset(named[0])) is not None:
        offset = int(named_offset.total_seconds()) if offset is None else offset
        text = text.replace(named[0], " ")

    text = _without_lead_in(text)
    month = None
    for word in re.findall(r"[^\W\d_]+", text):
        if _FILLER.fullmatch(word):
            continue
        if word in HOURS_BY_ABBREVIATION or word in SHARED_ABBREVIATIONS:
            offset = _named_offset(word, zone) if offset is None else offset
            if offset is None:
                return Day({}, fault=SHARED_ZONE)
        elif month or not (month := _month(word)):
            return Day({}, fault=UNREADABLE)

    numbers = re.findall(r"[0-9]+", text)
    if len(numbers) == 1 and len(numbers[0]) == 8:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    year_first = bool(re.search("[月월]", text))
    if len(numbers) == (1 if month else 2) and all(len(number) <= 2 for number in numbers):
        if year is None:
            return Day({}, fault=NO_YEAR)
        numbers = [str(year), *numbers] if year_first else [*numbers, str(year)]
    if len(numbers) == (1 if month else 2):
        return Day({}, fault=NO_DAY)
    if len(numbers) != (2 if month else 3):
        return Day({}, fault=UNREADABLE)
    readings = _readings(numbers, month, year_first)
    return Day(readings, offset, afternoon, None if readings else NO_SUCH_DAY)


def _without_lead_in(text: str) -> str:
    """Review sites write `Reviewed in Canada on March 3, 2024`."""
    found = _DATE_AFTER_WORDS.fullmatch(text)
    if not found or not _month(found["before"] or found["after"]):
        return text
    return found["date"]


def _readings(numbers: list[str], month: int | None, year_first: bool) -> dict[Order | None, date]:
    year_first = year_first or len(numbers[0]) == 4
    first, second, third = numbers[0], str(month or numbers[1]), numbers[-1]
    ways: dict[Order | None, tuple[str, str, str]]
    if year_first:
        ways = {None: (first, second, third)}
    elif month:
        ways = {None: (third, second, first)}
    else:
        ways = {"dmy": (third, second, first), "mdy": (third, first, second)}
        ways["ymd"] = (first, second, third)
    readings = {}
    for order, (y, m, d) in ways.items():
        if (len(y) == 4 or (len(y) == 2 and len(d) <= 2)) and len(d) <= 2:
            century = 0 if len(y) == 4 else 1900 if int(y) >= 69 else 2000  # as POSIX has it
            with suppress(ValueError, OverflowError):
                readings[order] = date(century + int(y), int(m), int(d))
    return readings


def _month(word: str) -> int | None:
    months = [
        number
        for number, names in enumerate(_MONTHS, 1)
        if len(word) >= 3 and any(name.startswith(word) for name in names)
    ]
    return months[0] if len(months) == 1 else None


def _named_offset(name: str, zone: tzinfo) -> int | None:
    """The source's own zone has the first claim on an abbreviation."""
    for month in (1, 7):
        moment = datetime(2020, month, 15, tzinfo=zone)
        if (moment.tzname() or "").lower() == name and (offset := moment.utcoffset()) is not None:
            return int(offset.total_seconds())
    return 3600 * HOURS_BY_ABBREVIATION[name] if name in HOURS_BY_ABBREVIATION else None
