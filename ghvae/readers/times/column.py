"""A table's times: one column, or a date and a clock, perhaps with a column of zones."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from ghvae.readers.fields.cells import as_text
from ghvae.readers.formats.table import Table
from ghvae.readers.options import ReadOptions
from ghvae.readers.times.instants import Times
from ghvae.readers.times.zones import zone_of_cell

MAX_ZONES = 600  # more than there are


@dataclass
class TimeColumn:
    written: tuple[str, ...]
    zones: str | None  # a column
    times: Times
    states_zone: bool  # in its header or in `zones`

    @classmethod
    def of(
        cls,
        table: Table,
        written: tuple[str, ...],
        options: ReadOptions,
        zone: str,
        zones: str | None = None,
        states_zone: bool = False,
    ) -> "TimeColumn":
        def whole_column() -> Iterator[pl.Series]:
            return (_joined(cells, written) for cells in table.scan(*written))

        return cls(written, zones, Times(options, zone, whole_column), states_zone)

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.written, self.zones) if self.zones else self.written

    @property
    def has_zone(self) -> bool:
        return self.states_zone or not self.times.has_local_times

    def cells(self, cells: pl.DataFrame) -> pl.Series:
        return _joined(cells, self.written)

    def read(self, cells: pl.DataFrame) -> pl.Series:
        """Instants, NULL where a row has none. A row without a known zone gets the usual one."""
        written = self.cells(cells)
        instants = self.times.read(written)
        if self.zones:
            named = as_text(cells[self.zones])
            for name in named.drop_nulls().unique().head(MAX_ZONES):
                if zone := zone_of_cell(name):
                    rows = (named == name).arg_true()
                    placed = self.times.in_zone(zone).read(written.gather(rows)).to_physical()
                    instants = instants.to_physical().scatter(rows, placed).cast(instants.dtype)
        return instants

    def describe(self) -> str:
        orders = {"dmy": "day first", "mdy": "month first", "ymd": "year first", None: ""}
        if not self.times.has_local_times:
            zone = "with its own zone"
        else:
            zone = f"in the zone of {self.zones}" if self.zones else f"in {self.times.zone}"
        notes = filter(None, [orders[self.times.order], zone])
        return f"{' + '.join(self.written)} ({', '.join(notes)})"


def _joined(cells: pl.DataFrame, columns: tuple[str, ...]) -> pl.Series:
    if len(columns) == 1:
        return cells[columns[0]]
    day, clock = (as_text(cells[name]) for name in columns)
    # A workbook gives a date a clock of zeros, and a clock a day in 1899.
    day = day.str.replace(r"[ T]00:00:00(\.0+)?$", "")
    return day + (" " + clock.str.replace(r"^1899-12-3[01] ", "")).fill_null("")
