"""Stream tables into new Parquet files of bounded size."""

import math
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ghvae.store.session import ROW_GROUP_BYTES

# For posts, these halve the size and the time of the defaults.
_ENCODINGS = {
    "created_at": "DELTA_BINARY_PACKED",
    "sentiment": "BYTE_STREAM_SPLIT",
    "intensity": "BYTE_STREAM_SPLIT",
}
_REPEATING = [
    *("topic", "day", "scorer", "scorer_version", "language"),
    *("source", "file_digest", "import_id", "excluded_by"),
]


class PartWriter:
    """Writes one table while the caller prepares the next. The files are whole after `with`."""

    def __init__(self, folder: Path, rows: float = math.inf, size: float = math.inf) -> None:
        self.paths: list[Path] = []
        self._folder, self._most_rows, self._most_bytes = folder, rows, size
        self._writer: pq.ParquetWriter | None = None
        self._rows = self._bytes = 0
        self._thread = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def write(self, table: pa.Table) -> None:
        self._wait()
        self._writing = self._thread.submit(self._write, table)

    def __enter__(self) -> "PartWriter":
        return self

    def __exit__(self, *_: object) -> None:
        with self._thread:
            try:
                self._wait()
            finally:
                self._close()

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, table: pa.Table) -> None:
        while len(table):
            piece = table.slice(0, int(min(len(table), self._most_rows - self._rows)))
            group_rows = max(len(piece) * ROW_GROUP_BYTES // max(piece.nbytes, 1), 1)
            self._opened(table.schema).write_table(piece, group_rows)
            self._rows, self._bytes = self._rows + len(piece), self._bytes + piece.nbytes
            if self._rows >= self._most_rows or self._bytes >= self._most_bytes:
                self._close()
            table = table.slice(len(piece))

    def _opened(self, schema: pa.Schema) -> pq.ParquetWriter:
        if not self._writer:
            self.paths.append(self._folder / f"{uuid.uuid4().hex}.parquet")
            self._writer = pq.ParquetWriter(
                self.paths[-1],
                schema,
                compression="zstd",
                use_dictionary=_REPEATING,
                column_encoding=_ENCODINGS,
                write_statistics=[*_REPEATING, "created_at", "id"],
                store_schema=False,
            )
        return self._writer

    def _close(self) -> None:
        writer, self._writer, self._rows, self._bytes = self._writer, None, 0, 0
        if writer:
            writer.close()
