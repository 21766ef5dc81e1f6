"""Typed tables: Parquet files, and frames in memory."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ghvae.errors import InputError
from ghvae.sources.formats.table import Chunk, Table, distinct_names

CHUNK_ROWS = 500_000
CHUNK_BYTES = 32 * 2**20
CHUNK_CELLS = 3_000_000
# A post's time alone takes bits; only equal rows pack tighter than this.
MAX_ROWS_A_BYTE = 100
FREELY_UNPACKED_ROWS = 5_000_000


def open_parquet(path: Path) -> Table:
    with pq.ParquetFile(path) as file:
        schema = _flat(file.schema_arrow.empty_table()).schema
        columns = schema.names
        groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
    most_rows = max(FREELY_UNPACKED_ROWS, MAX_ROWS_A_BYTE * path.stat().st_size)
    if sum(group.num_rows for group in groups) > most_rows:
        raise InputError(
            f"it unpacks to over {MAX_ROWS_A_BYTE} rows a byte, as only the same rows over and "
            "over do. If that is intended, save it as CSV."
        )
    row_bytes = max((group.total_byte_size / max(group.num_rows, 1) for group in groups), default=1)
    n_rows = max(min(CHUNK_ROWS, int(CHUNK_BYTES / max(row_bytes, 1))), 1)
    # A partitioned data set keeps a column in its folders' names, as in topic=Acme/.
    partitions = {}
    for folder in path.absolute().parents:
        name, equals, value = folder.name.partition("=")
        if not equals:
            break
        if name not in columns:
            partitions[name] = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)

    def frames(names: Sequence[str]) -> Iterator[pl.DataFrame]:
        stored = [name for name in names if name in columns] or columns[:1]
        constants = {name: pl.lit(value, pl.String) for name, value in partitions.items()}
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
            for batch in file.iter_batches(min(n_rows, _rows_for(stored)), columns=stored):
                batch.validate(full=True)  # Polars trusts that text is UTF-8
                frame = pl.DataFrame(_flat(pa.table(batch)).select(stored))
                yield frame.with_columns(**constants).select(pl.selectors.by_name(names))

    return Table(
        [*columns, *partitions],
        lambda names: _chunks(frames(names)),
        unreadable={column.name for column in schema if not _is_single(column.type)},
    )


def _rows_for(columns: Sequence[str]) -> int:
    return min(CHUNK_ROWS, CHUNK_CELLS // len(columns))


def _is_single(kind: pa.DataType) -> bool:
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
        table = _flat(pa.table(frame))
        frame = pl.DataFrame(table.rename_columns(distinct_names(table.column_names)))
    while structs := [name for name, kind in frame.schema.items() if kind == pl.Struct]:
        frame = frame.unnest(structs, separator=".")
    if extended := [
        name for name, kind in frame.schema.items() if isinstance(kind, pl.BaseExtension)
    ]:
        frame = frame.with_columns(pl.DataFrame(_flat(frame.select(extended).to_arrow())))

    def chunks(names: Sequence[str]) -> Iterator[Chunk]:
        return _chunks(frame.select(pl.selectors.by_name(names)).iter_slices(_rows_for(names)))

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
    return pl.DataFrame(_flat(pa.table(columns)))


def _flat(table: pa.Table) -> pa.Table:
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


def _chunks(frames: Iterable[pl.DataFrame]) -> Iterator[Chunk]:
    row = 1
    for frame in frames:
        yield frame_chunk(frame, pl.int_range(row, row + frame.height, eager=True))
        row += frame.height


def frame_chunk(frame: pl.DataFrame, lines: pl.Series) -> Chunk:
    def raw(rows: list[int]) -> list[str]:
        # As numbers, since Python has no date for some of the values that get a row rejected.
        shown = frame[rows].with_columns(pl.selectors.temporal().to_physical())
        filled = ({k: v for k, v in row.items() if v is not None} for row in shown.to_dicts())
        return [json.dumps(row, default=str, ensure_ascii=False) for row in filled]

    return Chunk(frame, lines, raw)
