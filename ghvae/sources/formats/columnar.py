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


def open_parquet(path: Path) -> Table:
    with pq.ParquetFile(path) as file:
        columns = _flat(file.schema_arrow.empty_table()).column_names
        groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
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
            for batch in file.iter_batches(n_rows, columns=stored):
                batch.validate(full=True)  # Polars trusts that text is UTF-8
                frame = pl.DataFrame(_flat(pa.table(batch)).select(stored))
                yield frame.with_columns(**constants).select(pl.selectors.by_name(names))

    return Table([*columns, *partitions], lambda names: _chunks(frames(names)))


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
    return Table(
        frame.columns,
        lambda names: _chunks(frame.select(pl.selectors.by_name(names)).iter_slices(CHUNK_ROWS)),
    )


def _from_pandas(frame: Any) -> pl.DataFrame:
    if any(frame.index.names) or frame.index.dtype.kind == "M":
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
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    for at, kind in enumerate(table.schema.types):
        if pa.types.is_timestamp(kind) and kind.tz:  # Polars knows no zone such as +05:30
            in_utc = table.column(at).cast(pa.timestamp(kind.unit, "UTC"))
            table = table.set_column(at, table.column_names[at], in_utc)
    return table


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
