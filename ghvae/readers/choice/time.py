"""Which column says when a post was written.

If several columns hold the same time, the most precise one with a time zone is used.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.choice.sample import DATE, EPOCH, MOST, Sample
from ghvae.readers.fields import names, vocabulary
from ghvae.readers.fields.cells import as_text
from ghvae.readers.fields.names import NESTED, USUAL, WORDED
from ghvae.readers.times.column import TimeColumn
from ghvae.readers.times.zones import zone_of_cell, zone_of_heading

MAX_ZONE_SECONDS = 15 * 3600  # by which two spellings of one moment may differ
MIN_BUNCHING = 4  # times as many distinct hours in posts' times as in those of their export

_AGO = r"(?i)\b(day|week|month|year)s? ago|^(vor|il y a|hace|há) \S+ \pL+$|[天周月年]前"
_CLOCK = r"^(1899-12-3[01] )?[0-9]{1,2}:[0-9]{2}"  # a workbook puts a clock on that day
_NUMBERED = rf"{EPOCH}|^(19|20)[0-9]{{6}}$|^4[0-9]{{4}}\.[0-9]{{4,}}$"
_VERSION = r"^[0-9]{1,3}(\.[0-9]{1,3}){2,3}\b( |$)"


@dataclass(frozen=True, eq=False)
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
    def precision(self) -> tuple[bool, bool, bool]:
        return self.has_clock, self.column.has_zone, bool((self.seconds % 60 != 0).any())

    @property
    def standing(self) -> tuple[bool, bool]:
        """Whether its name is a usual one, and whether it says that the post was made then."""
        is_made = (vocabulary.CREATED | vocabulary.RATINGS) & {*names.words(self.name)}
        return bool(names.candidates("time", [self.name], USUAL)), bool(is_made)

    def agrees_with(self, other: "_Candidate") -> bool:
        slack = 0 if self.has_clock and other.has_clock else 86_400
        return _mostly((self.seconds - other.seconds).abs() <= MAX_ZONE_SECONDS + slack)

    def refines(self, other: "_Candidate") -> bool:
        """Whether it holds the same moments more precisely, or with a zone."""
        if self.precision <= other.precision or self.seconds.count() < other.seconds.count():
            return False
        # Zones differ by whole quarters of an hour, and a time may be cut to the minute.
        is_in_step = _mostly((self.seconds - other.seconds + 60) % 900 <= 120)
        return self.agrees_with(other) and (is_in_step or not other.has_clock)

    def is_export_time(self, posts: "_Candidate") -> bool:
        """An export's time comes after each post's own, and is shared by posts of many hours."""
        if not _mostly(self.seconds + 86_400 >= posts.seconds) or self.agrees_with(posts):
            return False
        ours, theirs = self.seconds.drop_nulls(), posts.seconds.drop_nulls()
        if posts.has_clock and 2 * theirs.n_unique() < len(theirs):
            return False  # the times of a few threads or videos, beside those of their comments
        step = 3600 if self.has_clock and posts.has_clock else 86_400
        return MIN_BUNCHING * (ours // step).n_unique() <= (theirs // step).n_unique()


def _mostly(holds: pl.Series) -> bool:
    return holds.sum() >= MOST * holds.count()


@dataclass(frozen=True)
class TimeChooser:
    sample: Sample
    free: Sequence[str]
    zone: str  # of times for which neither a flag nor the file gives one

    def named(self, name: str) -> TimeColumn:
        return self._read(name).column

    def choose(self, text: Sequence[str], by_names: bool) -> TimeColumn:
        for name in names.candidates("time", self.free, USUAL) if by_names else ():
            with suppress(InputError):
                return self.named(name)
        found = self._by_name(text) or self._by_values()
        best = self._among_rivals(found)
        # A column of any name may give the same moments their zone.
        others = [] if best.precision[:2] == (True, True) else self._unclaimed()
        for other in found + self._readable(others, {}):
            best = other if other.refines(best) else best
        return best.column

    def _by_name(self, text: Sequence[str]) -> list[_Candidate]:
        named = names.of_the_text("time", self.free, text, WORDED)
        usual = names.candidates("time", named, NESTED)
        # A loose name needs values too: 43,000 in `reading_time` could be a spreadsheet's day.
        named = [name for name in named if name in usual or self._holds_times(name, _NUMBERED)]
        # Beside `review_text`, `review_date` is the review's and `created_at` may be the row's.
        subject = vocabulary.POSTS.intersection(names.words(text[-1]) if text else ())
        named.sort(key=lambda name: not (name in usual and subject & {*names.words(name)}))
        failures: dict[str, InputError] = {}
        found = self._readable(named, failures)
        for name, failure in failures.items():
            # Where the post's own time cannot be read, some other time must not stand in for it.
            if name == named[0] and self.sample[name].share(DATE):
                found = [one for one in found if one.name in usual or _respells(one.name, name)]
            dates = self.sample[name].values.str.extract(f"{DATE}|^.*({_AGO}).*$", 0).drop_nulls()
            n_days = dates.str.replace(r"[0-9]+:[0-9:.]+.*", "").n_unique()
            if all(MIN_BUNCHING * (one.seconds // 86_400).n_unique() <= n_days for one in found):
                raise failure  # what is left, if anything, is the time of the export
        return found

    def _by_values(self) -> list[_Candidate]:
        """The time of a post's last change, else the columns that hold dates."""
        changed = names.candidates("time", self.free)
        dated = [name for name in changed if self._holds_times(name, _NUMBERED)][:1]
        dated = dated or [name for name in self._unclaimed() if self._holds_times(name)]
        failures: dict[str, InputError] = {}
        found = self._readable(dated, failures)
        if failures:
            raise self.sample.ambiguous("time", dated) if len(dated) > 1 else failures[dated[0]]
        if not found:
            some = f"{DATE}|{_NUMBERED}|(19|20)[0-9]{{2}}"
            raise self.sample.choice(
                "no column says when its posts were written.",
                *({"time_column": n} for n in self.free if self.sample[n].share(some) >= MOST),
                otherwise="If one does, name it with --time-column.",
            )
        return found

    def _unclaimed(self) -> list[str]:
        return [
            name
            for name in self.free
            if not (names.is_another_time(name) or names.candidates("time", [name]))
            and self._holds_times(name, EPOCH)
            and self.sample[name].share(_VERSION) <= 0.5
        ]

    def _holds_times(self, name: str, numbers: str = DATE) -> bool:
        return self.sample[name].share(f"{DATE}|{numbers}") > 0.5

    def _readable(self, some: Sequence[str], failures: dict[str, InputError]) -> list[_Candidate]:
        found = []
        for name in some:
            try:
                found.append(self._read(name))
            except InputError as failure:
                failures[name] = failure
        return found

    def _among_rivals(self, found: Sequence[_Candidate]) -> _Candidate:
        """Of times that differ, an export's loses. Where the names do not decide, the user does."""
        first = found[0]
        rivals = [one for one in found if one.seconds.count() >= MOST * first.seconds.count()]
        left = [one for one in rivals if not any(map(one.is_export_time, rivals))] or rivals
        best = left[0]
        equals = [one for one in left if one.standing == best.standing]
        doubts = [one for one in equals if not one.agrees_with(best)]
        if any(first.standing) and not any(best.standing):
            doubts.append(first)
        if doubts:
            raise self.sample.ambiguous("time", [one.name for one in (best, *doubts)])
        return best

    def _read(self, name: str) -> _Candidate:
        sample, flagged = self.sample, self.sample.options.timezone
        written = (name, *self._clock_beside(name))
        stated = next(filter(None, map(zone_of_heading, (*written, sample.table.zone_note))), None)
        zones = None if flagged or stated else self._column_of_zones()
        zone, states_zone = flagged or stated or self.zone, bool(stated or zones)
        column = TimeColumn(sample.table, written, sample.options, zone, zones, states_zone)
        return _Candidate(name, column, column.check(sample.cells).dt.epoch("s"))

    def _column_of_zones(self) -> str | None:
        for name in names.candidates("zone", self.free, NESTED):
            values = self.sample[name].values
            known = [one for one in values.unique() if zone_of_cell(one)]
            if known and _mostly(values.is_in(known)):
                return name
        return None

    def _clock_beside(self, name: str) -> list[str]:
        """`Post Created Date` has `Post Created Time`; a clock of any other name is next to it."""
        sample = self.sample
        if sample[name].share(r":[0-9]*[1-9]|[1-9]0?:|^[0-9]{5}[0-9.]{4}") > 0.5:
            return []
        twin, at = vocabulary.squash(re.sub("(?i)date", "time", name)), sample.columns.index(name)
        clocks = [other for other in self.free if vocabulary.squash(other) == twin]
        clocks += names.candidates("clock", self.free, USUAL)
        clocks += [
            other
            for other in sample.columns[max(at - 1, 0) : at + 2]
            if other in self.free
            and not names.is_another_time(other)
            and sample[other].share(r"^([01][0-9]|2[0-3]):[0-5][0-9]|(?i)[0-9] ?[ap]m$") >= MOST
        ]
        return [one for one in clocks if one != name and sample[one].share(_CLOCK) > 0.5][:1]


def _respells(name: str, unread: str) -> bool:
    """As `unixReviewTime` does `reviewTime`, and `time_parsed` does `time`."""
    said, theirs = set(names.words(name)), set(names.words(unread))
    is_respelled = (
        theirs <= said <= theirs | vocabulary.TIMES | {"iso", "parsed", "formatted", "ms"}
    )
    return is_respelled or bool(said & (vocabulary.CREATED | vocabulary.POSTS))


def ages_behind(sample: Sample, time: TimeColumn) -> str | None:
    """The column of ages, such as `2 months ago`, from which a tool worked the times out.

    Posts of one age then have almost one time, which exact times of that age do not.
    """
    for name in names.candidates("time", sample.columns):
        if name in time.written or sample[name].share(_AGO) < 0.5:
            continue
        ages = as_text(sample.spread[name]).str.replace(r"\s*\(.*\)$", "")
        rows = pl.DataFrame({"age": ages, "time": time.read(sample.spread).dt.epoch("s")})
        rows = rows.filter(pl.col("age").str.contains(_AGO), pl.col("age").is_duplicated())
        spans = rows.group_by("age").agg(pl.col("time").max() - pl.col("time").min())["time"]
        says_so = spans.is_empty() and {"parsed", "estimated"} & {*names.words(time.written[0])}
        return name if says_so or 2 * (spans < 3600).sum() > len(spans) else None
    return None
