"""The time is the most exact one that has a zone, among the columns that tell the same moment."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from ghvae.errors import InputError
from ghvae.sources.choice.sample import DATE, EPOCH, Sample
from ghvae.sources.fields import names
from ghvae.sources.fields.cells import as_text, is_missing
from ghvae.sources.fields.names import Claim
from ghvae.sources.options import ReadOptions
from ghvae.sources.times import days
from ghvae.sources.times.column import TimeColumn
from ghvae.sources.times.date_order import STRAY_SHARE
from ghvae.sources.times.instants import NO_TIME
from ghvae.sources.times.zones import zone_of_cell, zone_of_heading

MOST = 0.9  # of rows, for a rule to hold of a column
MAX_ZONE_SECONDS = 15 * 3600  # by which two spellings of one moment may differ
MAX_EXPORT_TIME = timedelta(hours=1)  # that a scraper takes for the posts of one age

_CLOCK = r"^[0-9]{1,2}:[0-9]{2}"
_AGO = r"(?i)\b(day|week|month|year)s? ago|^(vor|il y a|hace|há) \S+ \pL+$|[天周月年]前"


@dataclass(frozen=True)
class _Candidate:
    name: str
    column: TimeColumn
    seconds: pl.Series  # since 1970, of the sample's rows

    @property
    def has_clock(self) -> bool:
        """A day alone starts at one time of day, or at two where the clocks change."""
        of_day = (self.seconds % 86_400).drop_nulls()
        is_written = len(self.column.written) > 1
        return is_written or of_day.n_unique() > 2 or bool((of_day % 900 != 0).any())

    @property
    def exactness(self) -> tuple[bool, bool, bool]:
        return self.has_clock, self.column.has_zone, bool((self.seconds % 60 != 0).any())

    def agrees_with(self, other: "_Candidate") -> bool:
        apart = (self.seconds - other.seconds).abs().drop_nulls()
        slack = 0 if self.has_clock and other.has_clock else 86_400
        return (apart <= MAX_ZONE_SECONDS + slack).sum() >= MOST * len(apart)

    def refines(self, other: "_Candidate") -> bool:
        """Whether it tells the same moments more exactly, or with a zone."""
        if self.exactness <= other.exactness or not self.agrees_with(other):
            return False
        # Zones differ by whole quarters of an hour, and a time may be cut to the minute.
        off_quarter = ((self.seconds - other.seconds + 60) % 900 > 120).drop_nulls()
        is_shifted = other.has_clock and off_quarter.sum() > (1 - MOST) * len(off_quarter)
        return not is_shifted and self.seconds.count() >= other.seconds.count()


class TimeChooser:
    def __init__(self, sample: Sample, options: ReadOptions, home_zone: str) -> None:
        self._sample, self._options, self._home_zone = sample, options, home_zone

    def named(self, name: str, free: Sequence[str]) -> TimeColumn:
        return self._read(name, free).column

    def choose(
        self, free: Sequence[str], text: Sequence[str], may_refuse: bool
    ) -> TimeColumn | None:
        """None if no column has times."""
        named = names.by_subject(names.candidates("time", free, Claim.WORDED), text)
        failures: list[InputError] = []
        found = self._readable(named, free, failures)
        best = next(found, None)
        if best is None and failures:
            raise failures[0]
        if best is None:
            return self._unnamed(free)
        others = list(found)
        if may_refuse:
            best = self._among_rivals(best, others)
        for other in others:
            if other.refines(best):
                best = other
        return best.column

    def _readable(
        self, named: Sequence[str], free: Sequence[str], failures: list[InputError]
    ) -> Iterator[_Candidate]:
        for name in named:
            is_usual = name in names.candidates("time", [name], Claim.NESTED)
            if not (is_usual or self._looks_like_times(name)):
                continue  # such as `reading_time`, whose 43,000 could be a spreadsheet's day
            try:
                candidate = self._read(name, free)
            except InputError as failure:
                failures.append(failure)
                continue
            # Where the post's own time cannot be read, some other time must not stand in for it.
            if is_usual or not failures or self._may_stand_in(name, named[0]):
                yield candidate

    def _may_stand_in(self, name: str, unread: str) -> bool:
        """As `unixReviewTime` does for `reviewTime`, and `time_parsed` for `time`."""
        spoken = set(names.words(name))
        return (
            not self._sample.profile(unread).share(DATE)
            or bool(spoken & (names.CREATED | names.POSTS))
            or spoken >= set(names.words(unread))
        )

    def _unnamed(self, free: Sequence[str]) -> TimeColumn | None:
        """The time of a post's last change, else the one column that holds dates."""
        changed = [name for name in names.candidates("time", free) if self._looks_like_times(name)]
        dated = changed[:1] or [
            name
            for name in free
            if not names.is_another_time(name) and self._looks_like_times(name, epochs=False)
        ]
        if len(dated) == 1:
            return self._read(dated[0], free).column
        found = []
        for name in dated:
            with suppress(InputError):
                found.append(self._read(name, free))
        if not all(one.agrees_with(found[0]) for one in found) or 0 < len(found) < len(dated):
            raise self._sample.ambiguous("time", dated)
        return max(found, key=lambda one: one.exactness).column if found else None

    def _looks_like_times(self, name: str, epochs: bool = True) -> bool:
        if self._sample.cells[name].dtype in (pl.Date, pl.Datetime):
            return True
        profile = self._sample.profile(name)
        if profile.share(r"^[0-9]{1,3}(\.[0-9]{1,3}){2,3}\b( |$)") > 0.5 and not epochs:
            return False  # versions
        numbers = rf"{EPOCH}|^(19|20)[0-9]{{6}}$|^4[0-9]{{4}}\.[0-9]{{4,}}$"
        return profile.share(f"{DATE}|{numbers}" if epochs else DATE) > 0.5

    def _among_rivals(self, best: _Candidate, others: Sequence[_Candidate]) -> _Candidate:
        """Refuse two times that differ and have equally good names."""
        rivals = [
            other
            for other in others
            if _standing(other.name) == _standing(best.name)
            and other.seconds.count() >= MOST * best.seconds.count()
            and not other.agrees_with(best)
        ]
        if not rivals:
            return best
        everyone = [best, *rivals]
        left = [one for one in everyone if not any(_is_export_time(one, of) for of in everyone)]
        if not all(one.agrees_with(left[0]) for one in left):
            raise self._sample.ambiguous("time", [one.name for one in left])
        return left[0]

    def _read(self, name: str, free: Sequence[str]) -> _Candidate:
        sample, options = self._sample, self._options
        written = (name, *self._clock_beside(name, free))
        stated = next(filter(None, map(zone_of_heading, written)), None)
        stated = stated or zone_of_heading(sample.table.zone_note or "")
        zones = None if options.timezone or stated else self._column_of_zones(free)
        zone = options.timezone or stated or self._home_zone
        column = TimeColumn.of(sample.table, written, options, zone, zones, bool(stated or zones))
        instants = column.read(sample.cells)
        _check_times(name, column, sample.cells, instants)
        if not column.times.has_local_times:
            column.zones = None
        return _Candidate(name, column, instants.dt.epoch("s"))

    def _column_of_zones(self, free: Sequence[str]) -> str | None:
        for name in names.candidates("zone", free, Claim.NESTED):
            values = self._sample.profile(name).values
            known = [one for one in values.unique() if zone_of_cell(one)]
            if known and values.is_in(known).sum() >= MOST * len(values):
                return name
        return None

    def _clock_beside(self, name: str, free: Sequence[str]) -> list[str]:
        # `Post Created Date` has `Post Created Time` beside it.
        twin = names.squash(re.sub("(?i)date", "time", name))
        clocks = [other for other in free if names.squash(other) == twin]
        clocks += names.candidates("clock", free, Claim.USUAL)
        if not (clocks := [clock for clock in clocks if clock != name]):
            return []
        day = as_text(self._sample.cells[name])
        has_clock = day.str.contains(r":[0-9]*[1-9]|[1-9]0?:|^[0-9]{5}[0-9.]{4}")
        if 2 * has_clock.sum() > has_clock.count():
            return []
        for clock in clocks:
            texts = as_text(self._sample.cells[clock]).str.replace(r"^1899-12-3[01] ", "")
            if 2 * texts.str.contains(_CLOCK).sum() > texts.count():
                return [clock]
        return []


def _standing(name: str) -> tuple[bool, bool]:
    """Whether a name is a usual one, and whether it says that the post was made then."""
    spoken = set(names.words(name))
    return bool(names.candidates("time", [name], Claim.USUAL)), bool(spoken & names.CREATED)


def _is_export_time(one: _Candidate, posts: _Candidate) -> bool:
    """An export's time comes after the posts, and hardly differs between them."""
    ours, theirs = one.seconds.drop_nulls().to_numpy(), posts.seconds.drop_nulls().to_numpy()
    is_after = (one.seconds + 86_400 >= posts.seconds).all()
    return is_after and 10 * (ours.max() - ours.min()) < theirs.max() - theirs.min()


def _check_times(name: str, column: TimeColumn, cells: pl.DataFrame, instants: pl.Series) -> None:
    if not instants.null_count():
        return
    written = column.cells(cells)
    is_written = ~is_missing(written)
    n_written = int(is_written.sum())
    faults = column.times.faults(written.filter(is_written & instants.is_null()))
    # A flag would fix these, and a second run could not tell them from the rows already stored.
    fixable = [fault for fault in faults if fault.endswith((days.NO_YEAR, days.SHARED_ZONE))]
    if len(fixable) > max(STRAY_SHARE * n_written, n_written > 2):
        raise InputError(f"in the column {name!r}, {fixable[0]}.")
    impossible = [fault for fault in faults if fault.endswith(days.NO_SUCH_DAY)]
    if column.times.order and len(impossible) > max(n_written / 4, 2):
        raise InputError(f"in the column {name!r}, {impossible[0]}. Check --date-format.")
    if len(faults) >= MOST * n_written:
        raise InputError(
            f"in the column {name!r}, {faults[0] if faults else NO_TIME}. Name another column "
            "with --time-column, or the spelling with --date-format."
        )


def rough_source(sample: Sample, time: TimeColumn) -> str | None:
    """The column of ages, such as `2 months ago`, from which a tool worked the times out.

    Posts of one age then have almost one time, which exact times of that age do not.
    """
    for name in names.candidates("time", sample.columns):
        if name in time.written or sample.profile(name).share(_AGO) < 0.5:
            continue
        ages = as_text(sample.spread[name]).str.replace(r"\s*\(.*\)$", "")
        rows = pl.DataFrame({"age": ages, "time": time.read(sample.spread)}).drop_nulls()
        spans = (
            rows.filter(pl.col("age").str.contains(_AGO), pl.col("age").is_duplicated())
            .group_by("age")
            .agg(span=pl.col("time").max() - pl.col("time").min())["span"]
        )
        if spans.is_empty():
            return (
                name
                if {"parsed", "estimated", "approx"} & {*names.words(time.written[0])}
                else None
            )
        return name if 2 * (spans < MAX_EXPORT_TIME).sum() > len(spans) else None
    return None
