"""One file's posts before they are stored: their ids, and the repeats among them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ghvae import sql
from ghvae.store.session import Session, literal, scan_table
from ghvae.store.transaction import Transaction

HASHES_AT_ONCE = 4_000_000

# Part of the home's format: a change would let stored or erased posts in again.
_CONTENT = "concat_ws(chr(31), coalesce(text, ((sentiment * 1e6)::bigint)::varchar), author)"


def query(name: str) -> str:
    return sql.relation(f"ingest/repeats/{name}")


def define_macros(db: Session) -> None:
    if not db.value("select getvariable('zone')"):
        db.connection.execute(f"set variable zone = {literal(db.timezone)}")
        db.connection.execute(query("macros"))


def keep(db: Session, name: str, select: str, params: Any = None, **frames: Any) -> None:
    db.execute(f"create or replace temp table {name} as {select}", params, **frames)


def view(db: Session, name: str, select: str) -> None:
    db.execute(f"create or replace temp view {name} as {select}")


def placed(paths: Sequence[Path]) -> str:
    """The posts of these files. A `place` is the number of a file and of a row in it."""
    return f"""
        select *, (file_index::bigint << 32) + file_row_number as place,
            epoch_us(created_at) as t, if(text is null, null, hash(text)) as said,
            hash(url, reach, attributes) as details,
            (url is not null)::int + 2 * (reach is not null)::int
                + 4 * (attributes is not null)::int as detail_bits
        from {scan_table("posts", paths)}
    """


def with_ids(db: Transaction, parts: Sequence[Path], digest: str) -> list[Path]:
    """Give the posts that lack an id one from their content, and their count among equal rows."""
    counted = f"""
        select place, row_number() over (
            partition by topic, t, content order by sentiment, place
        ) as nth
        from (
            select place, topic, t, sentiment, hash({_CONTENT}) as content
            from ({placed(parts)}) where id is null
        )
        qualify nth > 1
    """
    keep(db, "equal_rows", counted)
    named = f"""
        select * exclude (row, nth) replace (
            coalesce(id, 'row-' || left(md5({_CONTENT}), 16) || '-' || coalesce(nth, 1)) as id,
            if(id is null, $digest, null) as file_digest
        )
        from (select *, file_row_number as row from {{}})
        left join (
            select place & 4294967295 as row, nth from equal_rows where place >> 32 = $part
        ) using (row)
    """
    return [
        db.write(named.format(scan_table("posts", [path])), {"digest": digest, "part": part})
        for part, path in enumerate(parts)
    ]


def count(parts: Sequence[Path]) -> int:
    return sum(pq.read_metadata(path).num_rows for path in parts)


def find_doubles(db: Transaction, parts: Sequence[Path], replace: bool) -> None:
    """Fill `doubles` with the places of `staged` whose post it holds once more."""
    if len(suspects := shared_hashes(db, parts)):
        keep(db, "doubles", query("within_file"), {"replace": replace}, suspects=suspects)
    else:
        keep(db, "doubles", "select 0::bigint as place, false as differs where false")


def shared_hashes(db: Transaction, parts: Sequence[Path]) -> pa.Table:
    """Hashes that several staged posts have. Sorting them is faster than DuckDB's grouping."""
    # Hashes are uniform, so equal shares of their range make files of equal size.
    shares = [db.draft(".hashes") for _ in range(count(parts) // HASHES_AT_ONCE + 1)]
    edges = np.array([at * (2**64 // len(shares)) for at in range(1, len(shares))], np.uint64)
    for batch in db.connection.sql("select id_hash(topic, id, t) from staged").to_arrow_reader():
        hashes = np.sort(batch[0].to_numpy())
        for path, piece in zip(shares, np.split(hashes, hashes.searchsorted(edges)), strict=True):
            with path.open("ab") as file:
                file.write(piece.data)
    shared = []
    for path in shares:
        hashes = np.sort(np.fromfile(path, np.uint64))
        shared.append(np.unique(hashes[1:][hashes[1:] == hashes[:-1]]))
    return pa.table({"hash": np.concatenate(shared)})


def without(db: Transaction, parts: Sequence[Path], places: str) -> list[Path]:
    """The parts less the places that a query selects. Those that are left empty go."""
    keep(db, "dropped", f"select place >> 32 as part, place & 4294967295 as row from ({places})")
    counts = dict(db.frame("select part, count(distinct row) from dropped group by 1").iter_rows())
    kept = "from {} where file_row_number not in (select row from dropped where part = {})"
    return [
        db.write(kept.format(scan_table("posts", [path]), part)) if part in counts else path
        for part, path in enumerate(parts)
        if counts.get(part, 0) < pq.read_metadata(path).num_rows
    ]


def renamed(db: Transaction, parts: Sequence[Path], places: str, suffix: str) -> list[Path]:
    """The parts, with a suffix on the ids at the places that a query selects."""
    changed = f"""
        select * replace (if(
            ($part::bigint << 32) + file_row_number in ({places}), id || '-' || $suffix, id
        ) as id) from {{}}
    """
    return [
        db.write(changed.format(scan_table("posts", [path])), {"part": part, "suffix": suffix})
        for part, path in enumerate(parts)
    ]
