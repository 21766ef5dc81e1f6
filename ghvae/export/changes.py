"""Which rows differ between a home's table and its copy, without reading either whole.

Rows fall into buckets: a day, an hour for posts, or else a 256th of the keys. A file's tally has
the count and summed hashes of its rows in each bucket. Sums do not depend on how rows are spread
over files, so a bucket has changed only if the new files' tallies differ from the replaced ones'.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from typing import NamedTuple

from ghvae.export.publication import Publication
from ghvae.store.schema import Table

Tally = dict[str, tuple[int, int]]  # by bucket: rows, and the sum of their hashes

ROWS_AT_ONCE = 200_000


class Chunk(NamedTuple):
    buckets: list[str]
    first_day: date
    last_day: date


def bucket(table: Table) -> str:
    """A row's bucket, in SQL that DuckDB and PostgreSQL read alike, both in UTC."""
    if "day" not in table.names:
        return f"""left(md5(coalesce("{table.key[0]}"::text, '')), 2)"""
    if "created_at" in table.names:
        return "day::text || ' ' || extract(hour from created_at)::int::text"
    return "day::text"


def tally(publication: Publication, table: Table, rows: str) -> Tally:
    found = publication.query(f"""
        select {bucket(table)}, count(*), sum(md5_number_lower(to_json(each)::varchar)::hugeint)
        from {rows} as each group by 1
    """)
    return {name: (count, hashes) for name, count, hashes in found.fetchall()}


def changed(table: Table, new: Iterable[Tally], replaced: Iterable[Tally]) -> Iterator[Chunk]:
    """The buckets that differ, in order of day, a bounded number of rows at a time."""
    rows: Counter[str] = Counter()
    hashes: Counter[str] = Counter()
    for sign, tallies in ((1, new), (-1, replaced)):
        for name, (count, total) in (item for each in tallies for item in each.items()):
            rows[name] += count * (sign > 0)
            hashes[name] += sign * total
    buckets: list[str] = []
    size = 0
    for name in sorted(name for name, difference in hashes.items() if difference):
        if buckets and size + rows[name] > ROWS_AT_ONCE:
            yield _chunk(table, buckets)
            buckets, size = [], 0
        buckets.append(name)
        size += rows[name]
    if buckets:
        yield _chunk(table, buckets)


def _chunk(table: Table, buckets: list[str]) -> Chunk:
    if "day" not in table.names:
        return Chunk(buckets, date.min, date.max)
    first, last = (date.fromisoformat(name[:10]) for name in (buckets[0], buckets[-1]))
    return Chunk(buckets, first, last)
