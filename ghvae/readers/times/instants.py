"""A column of times, in any usual spelling, as instants. A file gets one reading of its dates."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache, partial

import polars as pl
import pyarrow as pa

from ghvae.errors import InputError
from ghvae.readers.fields.cells import (
    as_number,
    as_text,
    is_missing,
    shown,
    unguard,
    within_calendar,
    without,
)
from ghvae.readers.options import ReadOptions
from ghvae.readers.times import days
from ghvae.readers.times.date_order import order_of, settle_order
from ghvae.readers.times.days import Order
from ghvae.readers.times.zones import as_zone

EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)  # before it lie only placeholders, such as epoch 0
MAX_AHEAD = timedelta(days=366)

NO_TIME = "there is no time"
ROUNDED = "was rounded by a spreadsheet; export it again"
IMPLAUSIBLE = f"is before {EARLIEST.year}, or over a year ahead"

_INSTANT = pl.Datetime("us", "UTC")
_LOCAL = pl.Datetime("us")
_NUMBER = r"^[0-9]+([.,][0-9]+)?([eE]\+?[0-9]+)?$"
_CLOCK = (
    r"^(?<before>|.*?[^0-9:])(?<hour>[0-9]{1,2})[:：时時h](?<minute>[0-9]{2})分?"
    r"(?:[:：]?(?<second>[0-9]{2})秒?(?<fraction>[.,][0-9]+)?)?(?<after>|[^0-9:].*)$"
)
# Spellings of a clock that _CLOCK does not take, and their plain form.
_ODD_CLOCKS = {
    r"^([0-9]{8})[T _]([0-9]{2})([0-9]{2})([0-9]{2})": "${1} ${2}:${3}:${4}",
    r"([ T][0-9]{1,2})\.([0-9]{2})\.([0-9]{2})$": "${1}:${2}:${3}",
    r"([0-9]{2},? +[0-9]{1,2})\.([0-9]{2})( ?[a-zA-Z]+)?$": "${1}:${2}${3}",
    r"( [0-9]{1,2})( ?[aApP][mM])\b": "${1}:00${2}",
}
_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{1,6})?)?%s)%s$"
_ISO_LOCAL = _ISO % ("", "?")
_ISO_FIXED = _ISO % ("(Z|[-+](0[0-9]|1[0-4])(:?[0-5][0-9])?)", "")


class Times:
    """Reads one file's times. `whole_column` is called only if the order of a date is open."""

    def __init__(
        self, options: ReadOptions, zone: str, whole_column: Callable[[], Iterable[pl.Series]]
    ) -> None:
        self.zone = zone
        self.order = order_of(options.date_format)
        self.has_local_times = False
        self.in_gaps = 0
        self._options = options
        self._whole_column = whole_column
        self._latest = datetime.now(UTC) + MAX_AHEAD
        self._day = lru_cache(2**16)(partial(days.read_day, year=options.year, zone=as_zone(zone)))

    def in_zone(self, zone: str) -> "Times":
        """The same reading of dates, for rows that name another zone."""
        times = Times(self._options, zone, self._whole_column)
        times.order = self.order
        return times

    def read(self, cells: pl.Series) -> pl.Series:
        """Instants, NULL where a cell has none."""
        if cells.dtype in (pl.Datetime, pl.Date):
            return self._plausible(self._instants(within_calendar(cells)))
        if cells.dtype.is_numeric() and not self._options.date_format:
            return self._plausible(self._from_numbers(cells))
        texts = cells if cells.dtype == pl.String else as_text(cells)
        written = self._options.date_format
        instants = self._plausible(
            self._by_format(texts, written) if written else self._from_iso(texts)
        )
        if instants.null_count() > texts.null_count():
            rows = instants.is_null().arg_true()
            rest = self._plausible(self._from_any_text(_tidy(texts.gather(rows))))
            instants = instants.to_physical().scatter(rows, rest.to_physical()).cast(_INSTANT)
        return instants

    def faults(self, cells: pl.Series) -> list[str]:
        """Why `read` found no instant in each of these cells."""
        texts = _tidy(cells)
        return [
            NO_TIME if missing else f"the time {shown(text)} {self._fault(text, rest)}"
            for text, rest, missing in zip(
                texts, _split(texts)["rest"], is_missing(cells), strict=True
            )
        ]

    def _fault(self, text: str, rest: str) -> str:
        if re.match(_NUMBER, text):
            return ROUNDED if "e" in text.lower() else days.UNREADABLE
        day = self._day(rest)
        found = day.readings.get(None) or day.readings.get(self.order)
        if found and not EARLIEST.date() < found < self._latest.date():
            return IMPLAUSIBLE
        return day.fault or (days.UNREADABLE if found else days.NO_SUCH_DAY)

    def _plausible(self, instants: pl.Series) -> pl.Series:
        return without(instants, (instants < EARLIEST) | (instants > self._latest))

    def _instants(self, times: pl.Series) -> pl.Series:
        if getattr(times.dtype, "time_zone", None):
            return times.dt.convert_time_zone("UTC").dt.cast_time_unit("us")
        local = times.cast(_LOCAL, strict=False)
        self.has_local_times |= local.null_count() < len(local)
        if self.zone == "UTC":
            return local.cast(_INSTANT)
        if isinstance(fixed := as_zone(self.zone), timezone):
            return (local - fixed.utcoffset(None)).cast(_INSTANT)

        def place(times: pl.Series) -> pl.Series:
            zoned = times.dt.replace_time_zone(self.zone, ambiguous="earliest", non_existent="null")
            return zoned.dt.convert_time_zone("UTC")

        instants = place(local)
        if in_gaps := instants.null_count() - local.null_count():
            self.in_gaps += in_gaps  # the clocks skipped it: read it as if they had not yet
            instants = instants.fill_null(place(local - timedelta(days=1)) + timedelta(days=1))
        return instants

    def _from_iso(self, texts: pl.Series) -> pl.Series:
        """The quick way, for cells in the first one's form."""
        first = str(texts.first(ignore_nulls=True))
        for form, zone in ((_ISO_FIXED, "UTC"), (_ISO_LOCAL, None)):
            if re.match(form, first):
                # Arrow's parser takes all cells or none, so on a second try the odd ones go.
                for is_second_try in (False, True):
                    cells = without(texts, ~texts.str.contains(form)) if is_second_try else texts
                    with suppress(pa.ArrowInvalid):
                        times = cells.to_arrow().cast(pa.timestamp("us", zone))
                        return self._instants(pl.Series(times))
        return _nulls(len(texts))

    def _by_format(self, texts: pl.Series, written: str) -> pl.Series:
        written = written.replace(".%f", "%.f")
        if self._options.year and not re.search("%[YyFDsc+]", written):
            written, texts = f"%Y {written}", f"{self._options.year} " + texts
        if "%Z" in written:  # Polars would read past a zone's name, and ignore it
            return _nulls(len(texts))
        try:
            times = texts.str.to_datetime(written, time_unit="us", strict=False, cache=False)
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"--date-format {written!r} is unusable: {cause}") from None
        in_utc = re.search(r"Z$|UTC|GMT|\+00:?00|%s", written)
        return self._instants(times.dt.convert_time_zone("UTC") if in_utc else times)

    def _from_any_text(self, texts: pl.Series) -> pl.Series:
        is_number = texts.str.contains(_NUMBER).fill_null(False)
        numbers = without(texts, ~is_number | texts.str.contains(r"^.{0,10}[eE]"))
        whole = numbers.cast(pl.Int64, strict=False)
        instants = self._from_numbers(whole)
        if whole.null_count() > numbers.null_count():
            instants = instants.fill_null(self._from_numbers(as_number(numbers)))
        if is_number.all():
            return instants
        return instants.fill_null(self._from_words(without(texts, is_number)))

    def _from_numbers(self, numbers: pl.Series) -> pl.Series:
        """Among plausible times, each kind of number has a range of its own."""
        number = pl.first().cast(
            pl.Int64 if numbers.dtype.is_integer() else pl.Float64, strict=False
        )
        digits = number.cast(pl.Int64, strict=False)
        epoch = pl.coalesce(
            pl.when(number.is_between(3e8, 1e10)).then((number * 10**6).round()),
            pl.when(number.is_between(3e11, 1e13)).then((number * 1000).round()),
            pl.when(number.is_between(3e14, 1e16)).then(number),
            pl.when(number.is_between(3e17, 9e18)).then(number // 1000),
        )
        # A spreadsheet counts days from 1899-12-30, too coarsely for fractions of a second.
        serial = pl.when(number.is_between(2e4, 1e5)).then(((number - 25_569) * 86_400).round())
        compact = pl.coalesce(
            pl.when(digits.is_between(1980 * scale, 2200 * scale)).then(digits * (10**10 // scale))
            for scale in (10**4, 10**8, 10**10)
        )
        local = pl.coalesce(
            (serial.cast(pl.Int64) * 10**6).cast(_LOCAL),
            compact.cast(pl.String).str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False),
        )
        frame = numbers.to_frame()
        instants = frame.select(epoch.cast(pl.Int64).cast(_INSTANT)).to_series()
        if instants.null_count() == numbers.null_count():
            return instants
        return instants.fill_null(self._instants(frame.select(local).to_series()))

    def _from_words(self, texts: pl.Series) -> pl.Series:
        parts = _split(texts)
        read = {rest: self._day(rest) for rest in parts["rest"].drop_nulls().unique()}
        if self.order is None and any(day.is_open for day in read.values()):
            self.order = self._settle_order()
        known = pl.DataFrame(
            [
                (rest, found, day.offset, day.afternoon)
                for rest, day in read.items()
                if (found := day.readings.get(None) or day.readings.get(self.order))
            ],
            schema={"rest": pl.String, "date": pl.Date, "offset": pl.Int64, "pm": pl.Boolean},
            orient="row",
        )
        hour, minute, second = (
            pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hour", "minute", "second")
        )
        fraction = pl.col("fraction").str.slice(1, 6).str.pad_end(6, "0").cast(pl.Int64)
        hour = pl.when(hour <= 12).then(hour % 12 + 12 * pl.col("pm")).fill_null(hour)
        seconds = 3600 * hour + 60 * minute + second
        local = pl.when((seconds <= 86_400) & (minute < 60) & (second <= 60)).then(
            pl.col("date").cast(_LOCAL)
            + pl.duration(seconds=seconds, microseconds=fraction.fill_null(0))
        )
        times = parts.join(known, on="rest", how="left", maintain_order="left").select(
            fixed=(local - pl.duration(seconds="offset")).cast(_INSTANT),
            local=pl.when(pl.col("offset").is_null()).then(local),
        )
        return times["fixed"].fill_null(self._instants(times["local"]))

    def _settle_order(self) -> Order:
        counts: Counter[str] = Counter()
        for cells in self._whole_column():
            # Of a number only a spreadsheet's day matters, and epochs would all be distinct.
            texts = _tidy(cells).str.replace(r"^([0-9]{5})[0-9]*([.,][0-9]+)?$", "${1}")
            counts.update(dict(_split(texts)["rest"].drop_nulls().value_counts().rows()))
        return settle_order(counts, self._day, EARLIEST.date(), self._latest.date())


def _nulls(length: int) -> pl.Series:
    return pl.repeat(None, length, dtype=_INSTANT, eager=True)


def _tidy(cells: pl.Series) -> pl.Series:
    texts = unguard(as_text(cells)).str.replace(r" \| \pL[^:]*:.*", "")  # as in `| Colour: red`
    return texts.str.normalize("NFKC") if texts.str.contains(r"[^ -~]").any() else texts


def _split(texts: pl.Series) -> pl.DataFrame:
    """The fields of each clock, and the `rest` of its text."""
    plain = pl.first()
    for odd, usual in _ODD_CLOCKS.items():
        plain = plain.str.replace(odd, usual)
    parts = texts.to_frame().select(plain.str.extract_groups(_CLOCK).struct.unnest())
    rest = pl.concat_str("before", "after", separator=days.CLOCK).fill_null(texts)
    return parts.select("hour", "minute", "second", "fraction", rest=rest)
