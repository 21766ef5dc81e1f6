"""A zone as a header, a column of zones or a written time names it."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from tzlocal.windows_tz import win_tz

HOURS_BY_ABBREVIATION = {
    **{"z": 0, "utc": 0, "ut": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2},
    **{"mez": 1, "mesz": 2, "eet": 2, "eest": 3, "msk": 3, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9},
    **{"aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "edt": -4, "est": -5, "cdt": -5},
    **{"mdt": -6, "mst": -7, "pdt": -7, "pst": -8, "hst": -10, "wib": 7},
}
SHARED_ABBREVIATIONS = ("cst", "ist", "ast")  # each is the name of several zones
ZONES_OF_SHARED = (
    *("America/Chicago", "Asia/Shanghai", "Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"),
    "America/Halifax",
)
LONG_NAME = re.compile(r"([a-z][a-z. ]*) (standard|daylight|summer) time")

# A header that says PST stands above summer's times too, so there it means the region.
_REGIONS = {
    "America/Los_Angeles": "pt pst pdt pacific",
    "America/Denver": "mst mdt mountain",
    "America/Chicago": "ct cdt",
    "America/New_York": "et est edt eastern",
    "Europe/London": "bst",
    "Europe/Berlin": "cet cest mez mesz",
    "Europe/Athens": "eet eest",
    "Australia/Sydney": "aest aedt",
    "Pacific/Auckland": "nzst nzdt",
}
_REGION_BY_WORD = {word: zone for zone, words in _REGIONS.items() for word in words.split()}
_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+−])(\d\d?)(?::?(\d\d))?")


@cache
def _zones_by_name() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() if "/" in name}


def fixed_offset(written: str) -> timedelta | None:
    """Of `-0600`, `UTC+2`, `PDT` or `Central Standard Time`."""
    text = written.strip().lower()
    if text in HOURS_BY_ABBREVIATION:
        return timedelta(hours=HOURS_BY_ABBREVIATION[text])
    if found := _OFFSET.fullmatch(text):
        hours, minutes = int(found[2]), int(found[3] or 0)
        offset = timedelta(hours=hours, minutes=minutes) * (1 if found[1] == "+" else -1)
        return offset if hours <= 14 and minutes < 60 else None
    if found := LONG_NAME.fullmatch(text):  # as Windows calls the zone in force
        windows = {name.lower(): zone for name, zone in win_tz.items()}
        if zone := windows.get(f"{found[1]} standard time"):
            seasons = (datetime(2024, month, 15, tzinfo=ZoneInfo(zone)) for month in (1, 7))
            standard = min(moment.utcoffset() or timedelta() for moment in seasons)
            return standard + timedelta(hours=found[2] != "standard")
    return None


def zone_of_cell(written: str) -> str | None:
    """A zone's name for `as_zone`, from one row's own zone or offset."""
    text = written.strip().lower()
    if re.fullmatch(r"[0-9]{1,2}(00|30|45)|0", text):  # +0530, read as a number and saved again
        text = "+" + text
    if "/" in text:
        return _zones_by_name().get(text)
    offset = fixed_offset(text)
    return None if offset is None else str(timezone(offset))


def zone_of_heading(heading: str) -> str | None:
    """A zone's name for `as_zone`, from `Date (PST)`, `created_utc` or `Time (Europe/Berlin)`."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z]{2})", " ", heading).lower()
    for path in re.findall(r"[a-z]+(?:/[a-z_-]+)+", text):
        if zone := _zones_by_name().get(path):
            return zone
    if found := re.search(r"(?:utc|gmt|\() ?[-+−]\d\d?(?::?\d\d)?", text):
        return zone_of_cell(found[0].lstrip("( "))
    words = re.findall(r"[^\W\d_]+", re.sub(r"((standard|daylight) )?time\W*$", "", text))
    last = words[-1] if len(words) > 1 or re.search(r"utc|gmt", text) else ""
    if last in _REGION_BY_WORD:
        return _REGION_BY_WORD[last]
    return zone_of_cell(last) if len(last) > 2 else None


def as_zone(name: str) -> tzinfo:
    """`Europe/Berlin`, or a fixed offset such as `UTC+05:30`."""
    offset = fixed_offset(name) if name.startswith(("UTC+", "UTC-")) else None
    return ZoneInfo(name) if offset is None else timezone(offset)
