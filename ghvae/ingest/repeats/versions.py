"""Every version of a post that came more than once, so that each import can be taken back.

A post is the fold of its versions (sql/repeats/folded.sql). Most repeats change nothing and come as
whole days, so those take one row of `repeated_days`. That row stands for the day's posts as they
are, and is therefore spelled out in `repeats` before any of them changes.
"""

from collections.abc import Callable
from datetime import date
from pathlib import Path

from ghvae.ingest.repeats.staged import define_macros, keep, query, view
from ghvae.store.catalog import TABLES
from ghvae.store.session import scan, typed
from ghvae.store.transaction import Transaction

# Makes a file of posts ready to be stored: it scores those that have no scorer.
Score = Callable[[Path], Path]

BYTES_AT_ONCE = 32 << 20  # of versions that are folded in memory

_KEY = "topic, post_id, post_time"
_AS_VERSION = """
select * replace (created_at::date as day),
    id as post_id, created_at as post_time, false as replaces
"""
_IS_STALE = f"({_KEY}) in (select ({_KEY}) from stale)"
_STALE_POST = f"(topic, id, created_at) in (select ({_KEY}) from stale)"

_WHOLE_DAYS = """
select topic, day from (
    select topic, post_time::date as day, count(*) as n from matches
    group by all having bool_and(is_unchanged)
) join (
    select topic, created_at::date as day, count(*) as n from held group by all
) using (topic, day, n)
"""
# Erased text must not return. A post of format 1 cannot be taken back, and gains only a score.
_VERSIONS = """
select
    m.topic, post_id, post_time, post_time::date as day, import_id, source, file_digest,
    $replace as replaces,
    if(only_score, post_id, id) as id,
    if(only_score, post_time, created_at) as created_at,
    if(only_score, null, author) as author,
    if(only_score or is_erased, null, reach) as reach,
    if(only_score, null, language) as language,
    if(only_score or is_erased, null, text) as text,
    if(only_score or is_erased, null, url) as url,
    if(only_score or is_erased, null, attributes) as attributes,
    if(same_scorer, sentiment, null) as sentiment,
    if(same_scorer, intensity, null) as intensity
from staged join (
    select *, is_of_format_1 and not $replace as only_score from matches
    where (topic, post_time::date) not in (select (topic, day) from whole_days)
) as m on place = new_place
where brings_score or not only_score
"""
_SPELLED_OUT = f"""
select post.* replace (later.import_id as import_id, later.source as source)
from ({_AS_VERSION} from {{posts}}) as post
join repeated_days as later using (topic, day)
where (topic, day) in (select (topic, day) from changing)
    and post.import_id::bigint < later.import_id::bigint
"""


def record(db: Transaction, replace: bool) -> None:
    """Keep the repeats in `matches`, and note the posts that they change."""
    keep(db, "whole_days", f"from ({_WHOLE_DAYS}) where not ?", [replace])
    of_file = "select import_id, source from staged limit 1"
    db.append("repeated_days", f"from whole_days, ({of_file})")
    db.append("repeats", _VERSIONS, {"replace": replace})
    note_stale(db, f"select {_KEY} from matches where {replace} or brings_score or brings_more")


def note_stale(db: Transaction, keys: str) -> None:
    """Have `fold_stale` put together the posts whose topic, id and time a query selects."""
    _begin_stale(db)
    db.execute(f"insert into stale {keys}")


def fold_stale(db: Transaction, score: Score) -> None:
    """Apply the recorded versions. The posts that they repeat must have been adopted."""
    _begin_stale(db)
    if db.value("select count(*) from stale"):
        spell_out(db, "select topic, post_time::date as day from stale")
        keep_as_versions(db, _STALE_POST, _first_stale_day(db))
        _fold(db, score)


def take_back(db: Transaction, import_id: str, heir: dict[str, str] | None, score: Score) -> None:
    """Make the posts what they would be without an import.

    `heir` is the `import_id` and `source` of an import of the same bytes, which kept no versions.
    """
    define_macros(db)
    own, params = "import_id = $import", {"import": import_id}
    days = [f"select topic, created_at::date as day from posts where {own}"]
    days += [f"select topic, day from {name} where {own}" for name in ("repeats", "repeated_days")]
    keep(db, "own_days", " union ".join(days), params)
    spell_out(db, "from own_days")
    if heir:
        keep_as_versions(db, f"import_id = '{int(import_id)}'")
        copies = "select * replace ($import_id as import_id, $source as source) from repeats"
        db.append("repeats", f"{copies} where {own}", params | heir)

    # A post that it repeated has changed only if the first version had to be kept too.
    keep(
        db,
        "stale",
        f"""
        select distinct {_KEY} from repeats
        join (select topic, id as post_id, created_at as post_time, import_id as first from posts)
            using ({_KEY})
        group by {_KEY}, first
        having first = $import
            or bool_or({own}) and bool_or(import_id is not distinct from first)
        """,
        params,
    )
    db.delete("repeats", own, params)
    db.append("unbuilt", f"{_days_of_posts(own)} except from unbuilt", params)
    _fold(db, score)
    db.delete("posts", own, params)


def spell_out(db: Transaction, days: str) -> None:
    """Turn the rows of `repeated_days` for a query's topics and UTC days into versions."""
    keep(
        db,
        "changing",
        f"select distinct topic, day from repeated_days semi join ({days}) using (topic, day)",
    )
    ((first, last),) = db.frame("select min(day) - 1, max(day) + 1 from changing").rows()
    if first:
        db.append("repeats", _SPELLED_OUT.format(posts=db.source("posts", first, last)))
        db.delete("repeated_days", "(topic, day) in (select (topic, day) from changing)")


def keep_as_versions(db: Transaction, where: str, since: date = date.min) -> None:
    """Keep posts as their first import brought them, unless that was done before."""
    db.append(
        "repeats",
        f"""
        from ({_AS_VERSION} from {db.source("posts", since)} where {where}) as post
        where not exists (
            from {db.source("repeats", since)} as kept
            where (kept.topic, kept.post_id, kept.post_time)
                    = (post.topic, post.post_id, post.post_time)
                and kept.import_id is not distinct from post.import_id
        )
        """,
    )


def _begin_stale(db: Transaction) -> None:
    columns = "topic varchar, post_id varchar, post_time timestamptz"
    db.execute(f"create temp table if not exists stale ({columns})")


def _first_stale_day(db: Transaction) -> date:
    """In any zone."""
    return db.value("select min(post_time::date) - 1 from stale")


def _days_of_posts(where: str, posts: str = "posts") -> str:
    return f"select topic, day from {posts} where {where}"


def _fold(db: Transaction, score: Score) -> None:
    """Write the posts of `stale` anew. One that has no version left goes."""
    if not db.value("select count(*) from stale"):
        return
    since = _first_stale_day(db)
    posts, repeats = db.source("posts", since), db.source("repeats", since)
    size = f"select sum(500 + coalesce(strlen(text), 0)) from {repeats} where {_IS_STALE}"
    shares = int(db.value(size) or 0) // BYTES_AT_ONCE + 1
    drafts = []
    for share in range(shares):
        keep(db, "share", f"from stale where hash({_KEY}) % {shares} = {share}")
        view(db, "versions", f"from {repeats} semi join share using ({_KEY})")
        same = "(topic, id, created_at) in (select (topic, post_id, post_time) from share)"
        view(db, "current_posts", f"from {posts} where {same}")
        drafts.append(db.write(query("folded")))
    folded = scan(drafts)

    spell_out(db, f"select topic, created_at::date as day from {folded}")
    touched = f"{_days_of_posts(_STALE_POST, posts)} union {_days_of_posts('true', folded)}"
    db.append("unbuilt", f"({touched}) except from unbuilt")
    rekeyed = db.write(f"""
        select {typed("repeats")} from (
            select kept.* replace (
                new.id as post_id, new.created_at as post_time, new.created_at::date as day
            )
            from {repeats} as kept join {folded} as new using ({_KEY})
        )
    """)
    db.delete("repeats", _IS_STALE, since=since)
    db.adopt("repeats", rekeyed)
    db.delete("posts", _STALE_POST, since=since)
    columns = ", ".join(f'"{name}"' for name in TABLES["posts"].names)
    for draft in drafts:
        db.adopt("posts", score(db.write(f"select {columns} from {scan([draft])}")))
    db.execute("delete from stale")
