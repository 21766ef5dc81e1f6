"""Which column plays which role, settled from the flags, the names and the first rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import polars as pl

from ghvae.errors import InputError
from ghvae.sources.batch import Context
from ghvae.sources.fields import identity, names, scale_choice
from ghvae.sources.fields.cells import as_text, is_missing
from ghvae.sources.fields.scales import Scale
from ghvae.sources.formats.table import Table
from ghvae.sources.options import ReadOptions
from ghvae.sources.times import days
from ghvae.sources.times.date_order import STRAY_SHARE
from ghvae.sources.times.instants import NO_TIME, Times

SAMPLE_ROWS = 20_000
_ROLES = ("id", "time", "clock", "text", "topic", "author", "repost", *scale_choice.ROLES)
_CLOCK = r"^[0-9]{1,2}:[0-9]{2}"


@dataclass(frozen=True)
class Plan:
    time: tuple[str, ...]  # one column, or a date and a clock
    times: Times
    text: tuple[str, ...]  # one column, or a title and a body
    id: str | None
    topic: str | None
    author: str | None
    repost: str | None
    scale: Scale | None

    @property
    def columns(self) -> list[str]:
        single = (self.id, self.topic, self.author, self.repost)
        used = chain(self.time, self.text, single, self.scale.columns if self.scale else ())
        return list(dict.fromkeys(name for name in used if name is not None))


def time_cells(cells: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    if len(columns) == 1:
        return cells[columns[0]]
    day, clock = (as_text(cells[name]) for name in columns)
    # A workbook gives a date a clock of zeros, and a clock a day in 1899.
    day = day.str.replace(r"[ T]00:00:00(\.0+)?$", "")
    return day + (" " + clock.str.replace(r"^1899-12-3[01] ", "")).fill_null("")


def make_plan(
    table: Table, options: ReadOptions, context: Context, warnings: list[str]
) -> Plan | None:
    """None for a table without rows."""
    flagged = {
        role: names.resolve(role, wanted, table.columns)
        for role, wanted in names.flagged(options).items()
    }
    free = [name for name in table.columns if name not in flagged.values()]
    found = {role: names.candidates(role, free) for role in _ROLES}
    if table.platform:
        found |= {"id": ["id"], "time": ["created_at"], "text": ["text"], "author": ["author"]}
    found |= {role: [name] for role, name in flagged.items()}
    if not found["time"]:
        raise InputError(
            f"it has no column of times by a usual name. Add --time-column. "
            f"{names.listed(table.columns)}"
        )
    sample = _sample(table, list(dict.fromkeys(chain(*found.values()))), flagged)
    if sample is None:
        return None

    def best(role: str) -> str | None:
        usable = [name for name in found[role] if name in sample.columns]
        filled = (name for name in usable if as_text(sample[name]).count())
        choice = next(filled, usable[0] if usable else None)
        if role not in flagged and f"{choice}.1" in table.columns:
            warnings.append(
                f"Several columns are named {choice!r}, and the first is read. "
                f"For the second, add --{role}-column {choice}.1."
            )
        return choice

    time, times = _choose_time(table, sample, found, options, context)
    text = tuple(filter(None, [best("text")]))
    if text == ("selftext",) and "title" in sample.columns and "text" not in flagged:
        text = ("title", *text)
    theirs = {name for role in scale_choice.ROLES for name in found[role]}
    own = sample.select(pl.selectors.by_name([name for name in sample.columns if name in theirs]))
    scale = scale_choice.ScaleChooser(table, own, options, warnings).choose(has_text=bool(text))
    topic = best("topic") if "topic" in flagged or not options.topic else None
    id_column = best("id")
    if id_column and not table.platform:
        place = (*time, topic) if topic else time
        content = text or (scale.columns if scale else ())
        is_sound, doubt = identity.judge(sample, id_column, place, content, has_text=bool(text))
        warnings.extend(filter(None, [doubt]))
        id_column = id_column if is_sound else None
    return Plan(
        time=time,
        times=times,
        text=text,
        id=id_column,
        topic=topic,
        author=best("author"),
        repost=best("repost") if options.reposts == "drop" else None,
        scale=scale,
    )


def _sample(table: Table, columns: list[str], flagged: dict[str, str]) -> pl.DataFrame | None:
    """The first rows, without empty ones and repeats of the header."""
    for name in columns:
        if name.startswith("^") and name.endswith("$"):
            raise InputError(f"Polars takes the column name {name!r} for a pattern. Rename it.")
    rejection = None
    for chunk in table.chunks(columns):
        cells = chunk.cells.head(SAMPLE_ROWS)
        single = [
            name
            for name, kind in cells.schema.items()
            if name in flagged.values() or not (kind.is_nested() or kind == pl.Object)
        ]
        cells = cells.select(pl.selectors.by_name(single))
        cells = cells.filter(~is_filler(cells))
        if cells.height:
            return cells
        rejection = rejection or next(iter(chunk.rejected), None)
    if rejection:
        raise InputError(f"no row can be read. Line {rejection.line:,}: {rejection.reason}.")
    return None


def is_filler(cells: pl.DataFrame) -> pl.Series:
    """Rows that are empty, or repeat the header as joined files do."""
    texts = [as_text(column) for column in cells]
    headings = (text.str.to_lowercase().eq_missing(text.name.lower()) for text in texts)
    n_filled = pl.sum_horizontal(text.is_not_null() for text in texts)
    return pl.select(pl.sum_horizontal(headings) == n_filled).to_series()


def _choose_time(
    table: Table,
    sample: pl.DataFrame,
    found: dict[str, list[str]],
    options: ReadOptions,
    context: Context,
) -> tuple[tuple[str, ...], Times]:
    """The best-named column that holds times."""
    failures = []
    for name in (name for name in found["time"] if name in sample.columns):
        columns = (name, *_clock_beside(name, sample, found["clock"]))
        says_utc = re.search(r"(\b|_)(utc|gmt)\W*$", name.lower())
        zone = options.timezone or ("UTC" if says_utc else context.timezone)

        def whole_column(columns: tuple[str, ...] = columns) -> Iterator[pl.Series]:
            return (time_cells(cells, columns) for cells in table.scan(*columns))

        times = Times(options, zone, whole_column)
        cells = time_cells(sample, columns)
        try:
            _check_times(name, cells, times)
        except InputError as failure:
            failures.append(failure)
            continue
        times.in_gaps = 0  # the sample is read again
        return columns, times
    raise failures[0] if failures else InputError("it has no times. Add --time-column.")


def _clock_beside(name: str, sample: pl.DataFrame, clocks: list[str]) -> list[str]:
    has_clock = as_text(sample[name]).str.contains(r":[0-9]*[1-9]|[1-9]0?:|^[0-9]{5}[0-9.]{4}")
    if 2 * has_clock.sum() > has_clock.count():
        return []
    for clock in (clock for clock in clocks if clock != name and clock in sample.columns):
        texts = as_text(sample[clock]).str.replace(r"^1899-12-3[01] ", "")
        if 2 * texts.str.contains(_CLOCK).sum() > texts.count():
            return [clock]
    return []


def _check_times(name: str, cells: pl.Series, times: Times) -> None:
    written = cells.filter(~is_missing(cells))
    faults = times.faults(written.filter(times.read(written).is_null()))
    # A flag would mend these, and a second run could not tell them from the rows already stored.
    mendable = [fault for fault in faults if fault.endswith((days.NO_YEAR, days.SHARED_ZONE))]
    if len(mendable) > max(STRAY_SHARE * len(written), len(written) > 2):
        raise InputError(f"in the column {name!r}, {mendable[0]}.")
    impossible = [fault for fault in faults if fault.endswith(days.NO_SUCH_DAY)]
    if times.order and len(impossible) > max(len(written) / 4, 2):
        raise InputError(f"in the column {name!r}, {impossible[0]}. Check --date-format.")
    if len(faults) >= 0.9 * len(written):
        raise InputError(
            f"in the column {name!r}, {faults[0] if faults else NO_TIME}. Name another column "
            "with --time-column, or the spelling with --date-format."
        )
