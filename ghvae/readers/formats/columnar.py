"""Typed tables: Arrow, Polars and pandas."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl
import pyarrow as pa

from ghvae.errors import InputError
from ghvae.readers.formats.table import Chunk, Table, distinct_names

CHUNK_ROWS = 500_000
CHUNK_CELLS = 3_000_000


def rows_for(columns: Sequence[str]) -> int:
    return min(CHUNK_ROWS, CHUNK_CELLS // len(columns))


def is_single(kind: pa.DataType) -> bool:
    """Whether each cell is one value that can be written as text."""
    odd = pa.types.is_duration(kind) or pa.types.is_interval(kind) or pa.types.is_decimal256(kind)
    return not (odd or pa.types.is_nested(kind))


def open_frame(frame: Any) -> Table:
    if type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
        frame = _from_pandas(frame)
    elif isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif not isinstance(frame, pl.DataFrame):
        if not hasattr(frame, "__arrow_c_stream__"):
            raise InputError(
                f"it is a {type(frame).__name__}, not a Polars, pandas or Arrow table."
            )
        table = flat(pa.table(frame))
        frame = pl.DataFrame(table.rename_columns(distinct_names(table.column_names)))
    while structs := [name for name, kind in frame.schema.items() if kind == pl.Struct]:
        frame = frame.unnest(structs, separator=".")
    if extended := [
        name for name, kind in frame.schema.items() if isinstance(kind, pl.BaseExtension)
    ]:
        frame = frame.with_columns(pl.DataFrame(flat(frame.select(extended).to_arrow())))

    def chunks(names: Sequence[str]) -> Iterator[Chunk]:
        return numbered_chunks(
            frame.select(pl.selectors.by_name(names)).iter_slices(rows_for(names))
        )

    kinds = frame.schema.items()
    unreadable = {
        name for name, kind in kinds if kind.is_nested() or kind in (pl.Object, pl.Duration)
    }
    return Table(frame.columns, chunks, unreadable=unreadable)


def _from_pandas(frame: Any) -> pl.DataFrame:
    if any(frame.index.names) or str(frame.index.dtype).startswith(("datetime", "period")):
        unnamed = not any(frame.index.names)
        frame = frame.reset_index(names="timestamp" if unnamed else None, allow_duplicates=True)
    columns = {}
    for at, name in enumerate(distinct_names(map(str, frame.columns))):
        try:
            columns[name] = pa.array(frame.iloc[:, at], from_pandas=True)
        except (pa.ArrowException, OverflowError):  # objects of several types
            columns[name] = pa.array(frame.iloc[:, at].astype("string"), from_pandas=True)
    return pl.DataFrame(flat(pa.table(columns)))


def flat(table: pa.Table) -> pa.Table:
    for at, column in enumerate(table.schema):
        if (plain := _without_extension(column, table.column(at))) is not None:
            table = table.set_column(at, column.name, plain)
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    for at, kind in enumerate(table.schema.types):
        if pa.types.is_timestamp(kind) and kind.tz:  # Polars knows no zone such as +05:30
            in_utc = table.column(at).cast(pa.timestamp(kind.unit, "UTC"))
            table = table.set_column(at, table.column_names[at], in_utc)
    return table


def _without_extension(column: pa.Field, cells: pa.ChunkedArray) -> pa.Array | None:
    """A pandas Period as its first moment, and another extension type as what it is stored as.

    Arrow knows pandas' types only once pandas has used one; until then they are metadata.
    """
    notes = column.metadata or {}
    if isinstance(column.type, pa.BaseExtensionType):
        name, stored = column.type.extension_name, cells.combine_chunks().storage
        details = column.type.__arrow_ext_serialize__() if name == "pandas.period" else b""
    elif b"ARROW:extension:name" in notes:
        name, stored = notes[b"ARROW:extension:name"].decode(), cells.combine_chunks()
        details = notes.get(b"ARROW:extension:metadata", b"")
    else:
        return None
    if name != "pandas.period":
        return stored
    import pandas as pd

    ordinals = stored.fill_null(pd.NaT.value).to_numpy()
    periods = pd.PeriodIndex.from_ordinals(ordinals, freq=json.loads(details)["freq"])
    return pa.array(periods.to_timestamp(), from_pandas=True)


def numbered_chunks(frames: Iterable[pl.DataFrame]) -> Iterator[Chunk]:
    row = 1
    for frame in frames:
        # Polars copies columns that are chunked unalike, at every step that joins them.
        yield frame_chunk(frame.rechunk(), pl.int_range(row, row + frame.height, eager=True))
        row += frame.height


def frame_chunk(frame: pl.DataFrame, lines: pl.Series) -> Chunk:
    return Chunk(frame, lines, lambda rows: rows_as_json(frame[rows]))


def rows_as_json(frame: pl.DataFrame) -> list[str]:
    # As numbers, since Python has no date for some of the values that get a row rejected.
    rows = frame.with_columns(pl.selectors.temporal().to_physical()).to_dicts()
    filled = ({key: cell for key, cell in row.items() if cell is not None} for row in rows)
    return [json.dumps(row, default=str, ensure_ascii=False) for row in filled]
