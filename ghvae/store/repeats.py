"""A post's identity is its topic, id and time. This keeps each identity in the home once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ghvae.store.session import literal, scan
from ghvae.store.transaction import Transaction

# These three are part of the home's format: a change would let stored or erased posts in again.
POST_DIGEST = "sha256('post ' || id || ' ' || epoch_us(created_at))"
AUTHOR_KEY = "lower(ltrim(trim(author), '@'))"
AUTHOR_DIGEST = f"sha256('author ' || {AUTHOR_KEY})"

_WITH_IDS = """
with keyed as (
    select *, left(md5(concat_ws(
        chr(31), coalesce(text, ((sentiment * 1e6)::bigint)::varchar), author
    )), 16) as content
    from {posts} where id is null
)
select * exclude (content) replace (
    'row-' || content || '-' || row_number() over (
        partition by topic, created_at, content order by sentiment
    ) as id,
    {digest} as file_digest
)
from keyed
"""

# The first holder of an identity stays: a stored post, else the earliest of the staged ones.
_AGAINST_STORED = """
select
    new.part, new.row,
    new.said != old.said or new.sentiment != old.sentiment as differs,
    new.file_digest != old.file_digest as of_other_file
from staged as new
join (
    select *, if(text is null, null, hash(text)) as said
    from {stored} where day between $first and $last
) as old using (topic, id, created_at)
"""
# Hashes find the few suspects cheaply; their identities then decide.
_AMONG_STAGED = """
select
    part, row,
    said != first(said) over same or sentiment != first(sentiment) over same as differs,
    file_digest != first(file_digest) over same as of_other_file
from (from staged anti join repeated using (part, row))
where hash(topic, id, created_at) in (from suspects)
window same as (partition by topic, id, created_at order by part, row)
qualify row_number() over same > 1
"""
HASHES_AT_ONCE = 4_000_000


@dataclass
class Sifted:
    """What is left of one staged part."""

    path: Path | None
    repeats: int = 0
    differing: int = 0  # repeats whose text or sentiment is not the first holder's
    of_other_file: int = 0  # repeats by content alone
    forgotten: int = 0


def with_ids(db: Transaction, parts: Sequence[Path], digest: str) -> list[Path]:
    """Give one file's posts that lack an id one from their content and count among equal rows."""
    folder = db.draft("")
    folder.mkdir()
    derived = _WITH_IDS.format(posts=scan(parts), digest=literal(digest))
    db.execute(
        f"copy (from {scan(parts)} where id is not null union all ({derived})) "
        f"to {literal(folder)} (format parquet, compression zstd, row_groups_per_file 8)"
    )
    return sorted(folder.iterdir())


def sift(db: Transaction, parts: Sequence[Path], keep_repeats: bool = False) -> list[Sifted]:
    """Drop the posts that the home has or has forgotten, and all but the first of equal ones."""
    if not parts:
        return []
    _find_repeats(db, parts)
    if keep_repeats:
        parts = _told_apart(db, parts)
        _find_repeats(db, parts)
    erased = "from staged where false"
    if db.count("forgotten"):
        erased = f"""
            from (from staged anti join repeated using (part, row))
            where {POST_DIGEST} in (from forgotten) or {AUTHOR_DIGEST} in (from forgotten)
        """
    db.execute(f"create or replace temp table erased as select part, row {erased}")
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    for row in db.rows("""
        select part, count(*) as repeats, count(*) filter (differs) as differing,
            count(*) filter (of_other_file) as of_other_file
        from repeated group by part
    """) + db.rows("select part, count(*) as forgotten from erased group by part"):
        counts[row.pop("part")] |= row
    return [
        Sifted(_without_dropped(db, path, part) if part in counts else path, **counts.get(part, {}))
        for part, path in enumerate(parts)
    ]


def _find_repeats(db: Transaction, parts: Sequence[Path]) -> None:
    db.execute(f"""
        create or replace temp view staged as
        select *, file_index::integer as part, file_row_number as row,
            if(text is null, null, hash(text)) as said
        from {scan(parts)}
    """)
    (days,) = db.rows("select min(day) as first, max(day) as last from staged")
    stored = _AGAINST_STORED.format(stored=db.source("posts", days["first"], days["last"]))
    db.execute(f"create or replace temp table repeated as {stored}", days)
    total = db.value("select count(*) from staged")
    if total > db.value("select count(*) from repeated") and len(
        found := _shared_hashes(db, total)
    ):
        db.execute(f"insert into repeated {_AMONG_STAGED}", suspects=found)


def _shared_hashes(db: Transaction, total: int) -> pa.Table:
    """Hashes that several staged posts have. Sorting them is faster than DuckDB's grouping."""
    # Hashes are uniform, so equal shares of their range make files of equal size.
    shares = [db.draft(".hashes") for _ in range(total // HASHES_AT_ONCE + 1)]
    edges = np.array([at * (2**64 // len(shares)) for at in range(1, len(shares))], np.uint64)
    for batch in db.connection.sql(
        "select hash(topic, id, created_at) from staged"
    ).to_arrow_reader():
        hashes = np.sort(batch[0].to_numpy())
        for path, piece in zip(shares, np.split(hashes, hashes.searchsorted(edges)), strict=True):
            with path.open("ab") as file:
                file.write(piece.data)
    shared = []
    for path in shares:
        hashes = np.sort(np.fromfile(path, np.uint64))
        shared.append(np.unique(hashes[1:][hashes[1:] == hashes[:-1]]))
    return pa.table({"hash": np.concatenate(shared)})


def _told_apart(db: Transaction, parts: Sequence[Path]) -> list[Path]:
    """Add the file's digest to the ids that another file has taken."""
    touched = {row["part"] for row in db.rows("select distinct part from repeated")}
    query = """
        select * replace (if(file_row_number in (
            select row from repeated where part = {part} and of_other_file
        ), id || '-' || file_digest, id) as id) from {posts}
    """
    return [
        db.write(query.format(part=part, posts=scan([path]))) if part in touched else path
        for part, path in enumerate(parts)
    ]


def _without_dropped(db: Transaction, path: Path, part: int) -> Path | None:
    kept = db.write(f"""
        from {scan([path])} where file_row_number not in (
            select row from repeated where part = {part}
            union all select row from erased where part = {part}
        )
    """)
    return kept if db.value(f"select count(*) from {scan([kept])}") else None
