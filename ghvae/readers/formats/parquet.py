"""Parquet files, in chunks of bounded size however tightly they are packed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ghvae.errors import InputError
from ghvae.readers.formats.columnar import flat, is_single, numbered_chunks, rows_for
from ghvae.readers.formats.table import Table
from ghvae.readers.paths import on_disk, open_binary

CHUNK_BYTES = 32 * 2**20
# A file's metadata counts a repeated text once, so the size of text is known only once it is read.
PROBED_ROWS, TEXT_BATCH_ROWS = 32, 16_384
# A post's time alone takes bits; only equal rows pack tighter than these.
MAX_ROWS_A_BYTE, MAX_UNPACKING_RATIO = 100, 1_000
FREELY_UNPACKED_ROWS, FREELY_UNPACKED_BYTES = 5_000_000, 2**31


def open_parquet(path: Path) -> Table:
    size = on_disk(path).stat().st_size
    with open_binary(path) as content, pq.ParquetFile(content) as file:
        schema = flat(file.schema_arrow.empty_table()).schema
        n_rows = file.metadata.num_rows
    if n_rows > max(FREELY_UNPACKED_ROWS, MAX_ROWS_A_BYTE * size):
        raise _too_packed(f"{MAX_ROWS_A_BYTE} rows a byte")
    columns = schema.names
    partitions = {name: value for name, value in _partitions(path) if name not in columns}
    constants = {name: pl.lit(value, pl.String) for name, value in partitions.items()}

    def frames(names: Sequence[str]) -> Iterator[pl.DataFrame]:
        stored = [name for name in names if name in columns] or columns[:1]
        has_text = any(not pa.types.is_primitive(schema.field(name).type) for name in stored)
        for table in _tables(path, stored, has_text):
            table.validate(full=True)  # Polars trusts that text is UTF-8
            frame = pl.DataFrame(flat(table).select(stored)).rechunk()
            yield frame.with_columns(**constants).select(pl.selectors.by_name(names))

    return Table(
        [*columns, *partitions],
        lambda names: numbered_chunks(frames(names)),
        unreadable={column.name for column in schema if not is_single(column.type)},
    )


def _partitions(path: Path) -> Iterator[tuple[str, str | None]]:
    """A partitioned data set keeps a column in its folders' names, as in topic=Acme/."""
    for folder in path.absolute().parents:
        name, equals, value = folder.name.partition("=")
        if not equals:
            return
        yield name, None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)


def _tables(path: Path, columns: list[str], has_text: bool) -> Iterator[pa.Table]:
    most_bytes = max(FREELY_UNPACKED_BYTES, MAX_UNPACKING_RATIO * on_disk(path).stat().st_size)
    with (
        open_binary(path) as content,
        pq.ParquetFile(content, pre_buffer=False, buffer_size=2**20) as file,
    ):
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        row_bytes = max((one.total_byte_size // max(one.num_rows, 1) for one in groups), default=0)
        if has_text and (first := next(file.iter_batches(PROBED_ROWS, columns=columns), None)):
            row_bytes = max(row_bytes, _unpacked_size(first) // first.num_rows)
        chunk_rows = min(rows_for(columns), CHUNK_BYTES // (row_bytes + 1) + 1)
        batch_rows = min(chunk_rows, TEXT_BATCH_ROWS) if has_text else chunk_rows
        batches, n_rows, n_bytes, unpacked = [], 0, 0, 0
        for batch in file.iter_batches(batch_rows, columns=columns):
            size = _unpacked_size(batch)
            batches.append(batch)
            n_rows, n_bytes, unpacked = n_rows + batch.num_rows, n_bytes + size, unpacked + size
            if unpacked > most_bytes:
                raise _too_packed(f"{MAX_UNPACKING_RATIO:,} times its size")
            if n_rows >= chunk_rows or n_bytes >= CHUNK_BYTES:
                yield pa.Table.from_batches(batches)
                batches, n_rows, n_bytes = [], 0, 0
        if batches:
            yield pa.Table.from_batches(batches)


def _unpacked_size(batch: pa.RecordBatch) -> int:
    """In bytes, once the values of a dictionary are written out."""
    return sum(
        column.dictionary.nbytes * len(column) // max(len(column.dictionary), 1)
        if isinstance(column, pa.DictionaryArray)
        else column.get_total_buffer_size()
        for column in batch.columns
    )


def _too_packed(limit: str) -> InputError:
    return InputError(
        f"it unpacks to over {limit}, as only the same rows over and over do. If that is "
        "intended, save it as CSV."
    )
