"""Holidays, each judged against those of the year before.

A past one's effect is its distance from the same weekday in the weeks before it, so none of this
depends on the model or on alarms. Arrays are [topics, 2, days], NaN where a day is not usable.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ghvae.errors import SettingsError
from ghvae.model.arrays import LOOKBACK_DAYS, Floats, Ints, Mask, day_number, from_day_number

HOLIDAY = "holiday"

YEAR = 371  # days, with room for a holiday that moves
SAME_WEEKDAY = 7 * np.arange(1, 6)  # the days that an effect is measured from
CALENDAR_DAYS = YEAR + int(SAME_WEEKDAY[-1])  # how far back a day's calendar reads

# Variances, in those of an ordinary day. The median of five days adds 0.3 to an effect's, and a
# median of n effects has π/2 times the variance of their mean.
EFFECT_NOISE, MEDIAN_LOSS = 1.3, np.pi / 2
HOLIDAY_PRIOR = 9.0  # a first holiday's band is about three times as wide


class Effects(NamedTuple):
    holiday: Mask  # [topics, days]
    offset: Floats  # [topics, 2, days]
    unfamiliar: Floats  # [topics, days] added variance, in an ordinary day's


def holidays_of(countries: str | Iterable[str] | None, first_day: int, last_day: int) -> Ints:
    """The holidays of countries such as US, or regions such as DE-BY, as day numbers."""
    days: set[int] = set()
    years = range(from_day_number(first_day).year, from_day_number(last_day).year + 1)
    for name in [countries] if isinstance(countries, str) else countries or ():
        import holidays

        country, _, region = name.strip().upper().partition("-")
        try:
            days.update(map(day_number, holidays.country_holidays(country, region or None, years)))
        except NotImplementedError:
            raise SettingsError(
                f"`holidays` names {name!r}, which has no calendar. Use a country's ISO code, "
                "such as US or GB, or one with a region, such as DE-BY."
            ) from None
    return np.array(sorted(days), dtype=np.int64)


def calendar_effects(mean: Floats, origin: int, holidays: Ints) -> Effects:
    """The effects on all but the first CALENDAR_DAYS of `mean`, which begins on day `origin`."""
    topics, _, length = mean.shape
    holiday = np.isin(origin + np.arange(length), holidays)
    plain = np.where(holiday, np.nan, mean)
    weekly_squares = np.square(plain[..., 7:] - plain[..., :-7]) / 2

    columns = np.flatnonzero(holiday)
    columns = columns[columns >= SAME_WEEKDAY[-1]]
    past_effects = mean[..., columns] - _median(plain[..., columns[:, None] - SAME_WEEKDAY])
    shape = topics, length - CALENDAR_DAYS
    result = Effects(
        holiday=np.zeros(shape, bool),
        offset=np.zeros((topics, 2, shape[1])),
        unfamiliar=np.zeros(shape),
    )
    for column in columns[(columns >= CALENDAR_DAYS) & np.isfinite(past_effects).any((0, 1))]:
        effects = past_effects[..., (columns < column) & (columns >= column - YEAR)]
        ordinary = _mean(weekly_squares[..., column - LOOKBACK_DAYS - 7 : column - 7])
        count, offset = np.isfinite(effects).sum(-1), np.nan_to_num(_median(effects))
        scatter = _mean((effects - offset[..., None]) ** 2) * count / np.maximum(count - 1, 1)
        scatter = np.maximum(np.nan_to_num(scatter / (ordinary + 1e-9)), EFFECT_NOISE)
        error = (count > 0) * MEDIAN_LOSS * scatter / np.maximum(count, 1)
        unfamiliar = error + scatter - EFFECT_NOISE + HOLIDAY_PRIOR / (count + 1) ** 1.5

        at = column - CALENDAR_DAYS
        result.holiday[:, at], result.offset[..., at] = True, offset
        result.unfamiliar[:, at] = unfamiliar.max(-1)
    return result


def _median(values: Floats) -> Floats:
    """Along the last axis, ignoring NaN. `np.nanmedian` is slow on short axes, and warns."""
    if not values.shape[-1]:
        return np.full(values.shape[:-1], np.nan)
    count = np.isfinite(values).sum(-1, keepdims=True)
    middle = np.concatenate([np.maximum(count - 1, 0) // 2, count // 2], -1)
    return np.take_along_axis(np.sort(values, -1), middle, -1).mean(-1)


def _mean(values: Floats) -> Floats:
    count = np.isfinite(values).sum(-1)
    return np.nansum(values, -1) / np.where(count, count, np.nan)
