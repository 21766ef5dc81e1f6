"""Set aside the days that a large file has just as the home has them, without pairing posts."""

from collections.abc import Sequence
from typing import NamedTuple

from ghvae.ingest.repeats import matching, staged
from ghvae.ingest.repeats.matching import Delivery, Held
from ghvae.store.session import scan_table
from ghvae.store.transaction import Transaction

LARGE_FILE = 200_000  # posts; pairing fewer takes a second or two

# A sum of hashes does not depend on the order of the rows. A scorer's sentiment is not the file's.
_DIGESTS = """
select topic, epoch_us(created_at) // 86400000000 as utc_day, count(*) as n,
    count(file_digest) as n_without_id,
    sum(hash(
        id, created_at, text, author, url, reach, attributes,
        if(starts_with(scorer, 'column:'), sentiment, null)
    )) as digest
from {} group by all
"""
_IS_SAME = (
    "(topic, epoch_us(created_at) // 86400000000) in (select (topic, utc_day) from same_days)"
)
_REPEATED_DAYS = """
select topic, date '1970-01-01' + utc_day::integer as day, import_id, source
from same_days, (select import_id, source from {} limit 1)
"""


class SetAside(NamedTuple):
    posts: int = 0
    without_id: int = 0


def set_aside(db: Transaction, file: Delivery, held: Sequence[Held]) -> SetAside:
    """Record those days as repeated, and leave the file with its other posts."""
    if file.replace or file.keep_repeats or staged.count(file.parts) < LARGE_FILE:
        return SetAside()
    days = file.days["day"]
    if not matching.overlapping(held, days):
        return SetAside()
    new = scan_table("posts", file.parts)
    both = f"({_DIGESTS.format(new)}) semi join ({_DIGESTS.format(matching.around(held, days))})"
    staged.keep(db, "same_days", f"from {both} using (topic, utc_day, n, digest)")
    ((n_posts, without_id),) = db.frame("select sum(n), sum(n_without_id) from same_days").rows()
    if not n_posts:
        return SetAside()
    db.append("repeated_days", _REPEATED_DAYS.format(new))
    rest = db.frame(
        f"select distinct file_index as part, topic, day from {new} where not {_IS_SAME}"
    )
    file.days = rest.select("topic", "day").unique()
    file.parts = [
        db.write(f"from {scan_table('posts', [file.parts[at]])} where not {_IS_SAME}")
        for at in rest["part"].unique().sort()
    ]
    return SetAside(int(n_posts), int(without_id))
