"""The time is the most exact one that has a zone, among the columns that tell the same moment."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.choice.sample import DATE, EPOCH, MOST, Sample, flag
from ghvae.readers.choice.time.candidate import MIN_BUNCHING, Candidate
from ghvae.readers.choice.time.rough import AGO
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.cells import as_text, is_missing
from ghvae.readers.fields.names import Claim
from ghvae.readers.fields.vocabulary import squash
from ghvae.readers.options import ReadOptions
from ghvae.readers.times import days
from ghvae.readers.times.column import TimeColumn
from ghvae.readers.times.date_order import STRAY_SHARE
from ghvae.readers.times.instants import NO_TIME
from ghvae.readers.times.zones import zone_of_cell, zone_of_heading

_TIME_OF_DAY = r"^([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?$|^[0-9]{1,2}:[0-9:]+ ?(?i:[ap]m)$"
_SPELLINGS = vocabulary.TIMES | {"iso", "parsed", "formatted", "ms"}
_CLOCK = r"^[0-9]{1,2}:[0-9]{2}"


class TimeChooser:
    def __init__(
        self, sample: Sample, options: ReadOptions, home_zone: str, warnings: list[str]
    ) -> None:
        self._sample, self._options, self._home_zone = sample, options, home_zone
        self._warnings = warnings

    def named(self, name: str, free: Sequence[str]) -> TimeColumn:
        return self._read(name, free).column

    def by_name(self, free: Sequence[str]) -> TimeColumn | None:
        """The first column with a usual name that can be read."""
        found = next(self._readable(names.candidates("time", free, Claim.USUAL), free, {}), None)
        return found.column if found else None

    def choose(self, free: Sequence[str], text: Sequence[str]) -> TimeColumn | None:
        """None if no column has times."""
        named = names.of_the_text("time", free, text, Claim.WORDED)
        # Beside `review_text`, `review_date` is the review's and `created_at` may be the row's.
        subject = vocabulary.POSTS.intersection(names.words(text[-1]) if text else ())
        named.sort(key=lambda name: not (_standing(name)[0] and subject & {*names.words(name)}))
        failures: dict[str, InputError] = {}
        found = list(self._readable(named, free, failures))
        if not found and failures:
            raise next(iter(failures.values()))
        if not found:
            return self._unnamed(free)
        best = self._among_rivals(found[0], found[1:])
        for other in found:
            if other.refines(best):
                best = other
        for name, failure in failures.items():
            if MIN_BUNCHING * (best.seconds // 86_400).n_unique() <= self._days_told(name):
                raise failure  # what is left is the time of the export
        return best.column

    def _days_told(self, name: str) -> int:
        """How many different days a column speaks of, though it cannot be read."""
        values = self._sample.profile(name).values
        told = values.filter(values.str.contains(f"{DATE}|{AGO}"))
        return told.str.replace(r"[0-9]+:[0-9:.]+.*", "").n_unique()

    def _readable(
        self, named: Sequence[str], free: Sequence[str], failures: dict[str, InputError]
    ) -> Iterator[Candidate]:
        for name in named:
            is_usual = name in names.candidates("time", [name], Claim.NESTED)
            if not (is_usual or self._looks_like_times(name)):
                continue  # such as `reading_time`, whose 43,000 could be a spreadsheet's day
            try:
                candidate = self._read(name, free)
            except InputError as failure:
                failures[name] = failure
                continue
            # Where the post's own time cannot be read, some other time must not stand in for it.
            if is_usual or not failures or self._may_stand_in(name, named[0]):
                yield candidate

    def _may_stand_in(self, name: str, unread: str) -> bool:
        """As `unixReviewTime` does for `reviewTime`, and `time_parsed` for `time`."""
        spoken = set(names.words(name))
        return (
            not self._sample.profile(unread).share(DATE)
            or bool(spoken & (vocabulary.CREATED | vocabulary.POSTS))
            or set(names.words(unread)) <= spoken <= {*names.words(unread), *_SPELLINGS}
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

    def _among_rivals(self, best: Candidate, others: Sequence[Candidate]) -> Candidate:
        """Of times that differ, an export's loses. Two with equally good names are refused."""
        differing = [
            other
            for other in others
            if other.seconds.count() >= MOST * best.seconds.count() and not other.agrees_with(best)
        ]
        # Beside a well-named time, `signup_date` is no proof that it is an export's.
        likely = [best, *(one for one in differing if _is_well_named(one) >= _is_well_named(best))]
        left = [one for one in likely if not any(map(one.is_export_time, likely))]
        chosen, *rivals = left or likely
        rivals = [one for one in rivals if not one.agrees_with(chosen)]
        if equals := [one for one in rivals if _standing(one.name) == _standing(chosen.name)]:
            raise self._sample.ambiguous("time", [one.name for one in (chosen, *equals)])
        doubts = [best] if chosen is not best else rivals
        if doubts := doubts or [one for one in differing if chosen.is_export_time(one)]:
            self._warnings.append(
                f"The times in {chosen.name!r} are read, and those in {doubts[0].name!r} differ. "
                f"If the posts were written at those, add {flag('time', doubts[0].name)}."
            )
        return chosen

    def _read(self, name: str, free: Sequence[str]) -> Candidate:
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
        return Candidate(name, column, instants.dt.epoch("s"))

    def _column_of_zones(self, free: Sequence[str]) -> str | None:
        for name in names.candidates("zone", free, Claim.NESTED):
            values = self._sample.profile(name).values
            known = [one for one in values.unique() if zone_of_cell(one)]
            if known and values.is_in(known).sum() >= MOST * len(values):
                return name
        return None

    def _neighbours(self, name: str, free: Sequence[str]) -> list[str]:
        at = self._sample.columns.index(name)
        return [other for other in self._sample.columns[max(at - 1, 0) : at + 2] if other in free]

    def _holds_clocks(self, name: str) -> bool:
        is_a_span = not vocabulary.SPANS.isdisjoint(names.words(name)) or names.is_another_time(
            name
        )
        return not is_a_span and self._sample.profile(name).share(_TIME_OF_DAY) >= MOST

    def _clock_beside(self, name: str, free: Sequence[str]) -> list[str]:
        # `Post Created Date` has `Post Created Time` beside it.
        twin = squash(re.sub("(?i)date", "time", name))
        clocks = [other for other in free if squash(other) == twin]
        clocks += names.candidates("clock", free, Claim.USUAL)
        clocks += [other for other in self._neighbours(name, free) if self._holds_clocks(other)]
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
    return bool(names.candidates("time", [name], Claim.USUAL)), bool(
        spoken & (vocabulary.CREATED | vocabulary.RATINGS)
    )


def _is_well_named(candidate: Candidate) -> bool:
    return any(_standing(candidate.name))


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
