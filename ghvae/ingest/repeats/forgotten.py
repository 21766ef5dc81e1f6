"""What the home keeps of erased posts, by which it knows them when they come again."""

from collections.abc import Sequence

from ghvae.ingest.repeats.staged import keep, query
from ghvae.store.transaction import Transaction

# Format 1 kept one digest of a post's id and time, so other times can only be tried one by one.
MOST_TRIES = 20_000_000

_FOR_TOPIC = """
select place from ({}) as post
where exists (
    from forgotten
    where forgotten.digest = post.digest and coalesce(forgotten.topic = post.topic, true)
)
"""
_BY_DIGEST = """
select place, topic, unnest([
    post_digest(id, created_at), author_digest(author), if(is_unique_id(id), id_digest(id), null)
]) as digest
from fresh
"""
# The file's other posts show how its times differ from those that the first release stored.
_SHIFTS = """
select epoch_us(post_time) - t as shift from matches join staged on place = new_place
where is_of_format_1 and shift != 0 group by all order by count(*) desc limit $most
"""
_AT_OTHER_TIMES = """
select place, topic, post_digest(id, make_timestamptz(t + shift)) as digest from fresh, shifts
union all
select place, topic, post_digest(id, make_timestamptz(t - t % unit))
from fresh, unnest([1e3, 1e6, 60e6]::bigint[]) as units(unit)
"""


def remember(db: Transaction, posts: str, authors: Sequence[str], topic: str | None) -> None:
    """Keep digests of the posts that a query selects, and of authors; in one topic, or in all."""
    rows = db.frame(
        f"""
        with erased as ({posts})
        select post_digest(id, created_at) as digest, topic, created_at,
            id_digest(id) as id_digest, text_digest(text) as text_digest,
            score_digest(sentiment) as score_digest
        from erased
        union all by name
        select distinct digest, $topic::varchar as topic from (
            select post_digest(id, created_at) as digest from erased where $topic is null
            union all select id_digest(id) from erased where is_unique_id(id)
            union all select author_digest(unnest($authors::varchar[]))
        )
        """,
        {"authors": list(authors), "topic": topic},
    )
    db.upsert("forgotten", rows.unique(["digest", "topic"]))


def find_erased(db: Transaction, rough_times: bool, has_matches: bool) -> None:
    """Fill `erased` with the places of `fresh` whose posts were erased."""
    if not db.count("forgotten"):
        keep(db, "erased", "select place from staged limit 0")
        return
    found = [_FOR_TOPIC.format(_BY_DIGEST), f"from ({query('erased')})"]
    if db.state.get("erased_by_format_1"):
        keep(db, "shifts", "select 0::bigint as shift limit 0")
        if has_matches:
            most = MOST_TRIES // max(db.value("select count(*) from fresh"), 1)
            keep(db, "shifts", _SHIFTS, {"most": most})
        found.append(_FOR_TOPIC.format(_AT_OTHER_TIMES))
    keep(db, "erased", " union ".join(found), {"rough_times": rough_times})
