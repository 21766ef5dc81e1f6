"""A file's posts before they are stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ghvae.ingest.queries import define_macros, query, temp_table, temp_view, view_posts
from ghvae.store.session import scan_table
from ghvae.store.transaction import Transaction

HASHES_AT_ONCE = 4_000_000


@dataclass
class Delivery:
    """One file's posts, and what became of those that are no longer in `parts`."""

    import_id: str
    parts: list[Path]
    days: pl.DataFrame  # their topics and days
    source: str = ""
    digest: str = ""
    options: str = ""  # as `imports` has them
    own_imports: Sequence[str] = ()  # those whose bytes it has, or begins with
    from_platform: bool = False
    counts_rows: bool = False  # its ids may be its rows' numbers
    rough_times: bool = False
    replace: bool = False
    keep_repeats: bool = False

    repeats: int = 0
    edited: int = 0  # repeats that replace the stored post
    filled: int = 0  # repeats that bring a missing score
    doubtful: int = 0  # new posts that look like repeats
    forgotten: int = 0

    @property
    def params(self) -> dict[str, Any]:
        return vars(self)


def with_ids(db: Transaction, parts: Sequence[Path], digest: str) -> list[Path]:
    """Give the posts that lack an id one from their content, and their count among equal rows."""
    define_macros(db)
    view_posts(db, "staged", parts)
    temp_table(db, "equal_rows", query("repeats/equal_rows"))
    drafts = []
    for number in range(len(parts)):
        temp_view(db, "part_rows", _part(parts, number))
        drafts.append(db.write(query("repeats/with_ids"), {"digest": digest}))
    return drafts


def shared_hashes(db: Transaction, parts: Sequence[Path]) -> pa.Table:
    """Hashes of the ids that several staged posts have. Sorting is faster than grouping."""
    # Hashes are uniform, so equal shares of their range make files of equal size.
    shares = [db.draft(".hashes") for _ in range(sum(map(count, parts)) // HASHES_AT_ONCE + 1)]
    edges = np.array([at * (2**64 // len(shares)) for at in range(1, len(shares))], np.uint64)
    ids = db.connection.sql("select hash(topic, id) from staged where file_digest is null")
    for batch in ids.to_arrow_reader():
        hashes = np.sort(batch[0].to_numpy())
        for path, piece in zip(shares, np.split(hashes, hashes.searchsorted(edges)), strict=True):
            with path.open("ab") as file:
                file.write(piece.data)
    shared = [np.empty(0, np.uint64)]
    for path in filter(Path.exists, shares):
        hashes = np.sort(np.fromfile(path, np.uint64))
        shared.append(np.unique(hashes[1:][hashes[1:] == hashes[:-1]]))
    return pa.table({"hash": np.concatenate(shared)})


def keep_only(db: Transaction, file: Delivery, where: str, new_id: str = "id") -> None:
    """Leave the file with the posts that meet a condition. They must be in `staged`."""
    counts = "select place >> 32 as part, topic, day, count(*) as n, bool_or({} != id) as renamed"
    kept = db.frame(f"{counts.format(new_id)} from staged_rows where {where} group by all")
    file.days = kept.select("topic", "day").unique()
    parts = []
    for number, n_posts, renamed in (
        kept.group_by("part").agg(pl.sum("n"), pl.any("renamed")).sort("part").rows()
    ):
        path = file.parts[number]
        if renamed or n_posts < count(path):
            columns = f"* exclude (place) replace ({new_id} as id)"
            path = db.write(f"select {columns} from ({_part(file.parts, number)}) where {where}")
        parts.append(path)
    file.parts = parts


def _part(parts: Sequence[Path], number: int) -> str:
    posts = scan_table("posts", [parts[number]])
    return f"select *, {number << 32} + file_row_number as place from {posts}"


def count(part: Path) -> int:
    return pq.read_metadata(part).num_rows
