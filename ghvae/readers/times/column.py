"""A table's times: one column, or a date and a clock, perhaps with a column of zones."""

import polars as pl

from ghvae.readers.advice import SOME_YEAR, Choice
from ghvae.readers.fields.cells import as_text, is_missing
from ghvae.readers.formats.table import Table
from ghvae.readers.options import ReadOptions
from ghvae.readers.times import days
from ghvae.readers.times.date_order import STRAY_SHARE
from ghvae.readers.times.instants import NO_TIME, Times
from ghvae.readers.times.zones import ZONES_OF_SHARED, zone_of_cell

MAX_ZONES = 600  # more than there are

_MONTHS_ALONE = ("%B %Y", "%b-%y", "%Y-%m", "%m/%Y")


class TimeColumn:
    def __init__(
        self,
        table: Table,
        written: tuple[str, ...],
        options: ReadOptions,
        zone: str,
        zones: str | None,
        states_zone: bool,
    ) -> None:
        """`zones` is a column. `states_zone` says whether the zone is the file's own."""
        self.written, self._zones, self._states_zone = written, zones, states_zone
        self.times = Times(options, zone, lambda: map(self.cells, table.scan(*written)))

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.written, self._zones) if self._zones else self.written

    @property
    def has_zone(self) -> bool:
        return self._states_zone or not self.times.has_local_times

    def cells(self, cells: pl.DataFrame) -> pl.Series:
        if len(self.written) == 1:
            return cells[self.written[0]]
        day, clock = (as_text(cells[name]) for name in self.written)
        # A workbook gives a date a clock of zeros, and a clock a day in 1899.
        day = day.str.replace(r"[ T]00:00:00(\.0+)?$", "")
        return day + (" " + clock.str.replace(r"^1899-12-3[01] ", "")).fill_null("")

    def read(self, cells: pl.DataFrame) -> pl.Series:
        """Instants, NULL where a row has none. A row without a known zone gets the usual one."""
        written = self.cells(cells)
        instants = self.times.read(written)
        if self._zones:
            named = as_text(cells[self._zones])
            for name in named.drop_nulls().unique().head(MAX_ZONES):
                if zone := zone_of_cell(name):
                    rows = (named == name).arg_true()
                    placed = self.times.in_zone(zone).read(written.gather(rows)).to_physical()
                    instants = instants.to_physical().scatter(rows, placed).cast(instants.dtype)
        return instants

    def check(self, cells: pl.DataFrame) -> pl.Series:
        """Read the first rows, and refuse them if most have no time or a flag would give more."""
        instants = self.read(cells)
        if not self.times.has_local_times:
            self._zones = None
        if not instants.has_nulls():
            return instants
        written = self.cells(cells)
        is_written, where = ~is_missing(written), f"in the column {self.written[0]!r}"
        n_written = int(is_written.sum())
        faults = self.times.faults(written.filter(is_written & instants.is_null()))
        # A second run with the flag could not tell these rows from those already stored.
        n_stray = max(STRAY_SHARE * n_written, n_written > 2)
        for fault, most, offers in (
            (days.NO_YEAR, n_stray, [{"year": SOME_YEAR}]),
            (days.SHARED_ZONE, n_stray, [{"timezone": zone} for zone in ZONES_OF_SHARED]),
            (days.NO_SUCH_DAY, max(n_written / 4, 2) if self.times.order else n_written, []),
        ):
            found = [one for one in faults if one.endswith(fault)]
            if len(found) > most:
                raise Choice(f"{where}, {found[0]}.", *offers, otherwise="Check --date-format.")
        if len(faults) >= 0.9 * n_written:
            raise Choice(
                f"{where}, {faults[0] if faults else NO_TIME}.",
                *({"date_format": one} for one in _MONTHS_ALONE),
                otherwise="Name another column with --time-column, or the spelling with "
                "--date-format.",
            )
        return instants

    def describe(self) -> str:
        orders = {"dmy": "day first", "mdy": "month first", "ymd": "year first", None: ""}
        if not self.times.has_local_times:
            zone = "with its own zone"
        else:
            zone = f"in the zone of {self._zones}" if self._zones else f"in {self.times.zone}"
        notes = filter(None, [orders[self.times.order], zone])
        return f"{' + '.join(self.written)} ({', '.join(notes)})"
