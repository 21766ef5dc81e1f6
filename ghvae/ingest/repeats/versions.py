"""Every version of a post that came more than once, so that each import can be taken back.

A post is put together from its versions by folded.sql. Most repeats change nothing and come as
whole days, so those take one row of `repeated_days`. That row stands for the day's posts as they
are, and is therefore spelled out in `repeats` before any of them changes.
"""

from datetime import date
from pathlib import Path

from ghvae.ingest import erasure
from ghvae.ingest.queries import define_macros, query, temp_table, temp_view
from ghvae.ingest.repeats.staged import Delivery
from ghvae.ingest.tables import POSTS
from ghvae.sentiment.step import score_jobs, score_parts
from ghvae.store.session import literal, scan, typed
from ghvae.store.transaction import Transaction

BYTES_AT_ONCE = 32 << 20  # of versions that are folded in memory

_KEY = "topic, post_id, post_time"
_IS_STALE = f"({_KEY}) in (select ({_KEY}) from stale)"
_IS_STALE_POST = f"(topic, id, created_at) in (select ({_KEY}) from stale)"


def record(db: Transaction, file: Delivery) -> tuple[int, int]:
    """Keep the repeats in `matches`. Return how many are edits, and how many bring a score."""
    counts = "count(*), count(*) filter (replaces), count(*) filter (brings_score)"
    ((n_repeats, n_edits, n_scores),) = db.frame(f"select {counts} from matches").rows()
    if n_repeats:
        temp_table(db, "whole_days", query("versions/whole_days"))
        whole = "select *, ? as import_id, ? as source from whole_days"
        db.append("repeated_days", whole, [file.import_id, file.source])
        db.append("repeats", query("versions/repeated"))
        note_stale(db, f"select {_KEY} from matches where changes_post")
    return n_edits, n_scores


def note_stale(db: Transaction, keys: str) -> None:
    """Have `apply_changes` put together the posts whose topic, id and time a query selects."""
    _count_stale(db)
    db.execute(f"insert into stale {keys}")


def apply_changes(db: Transaction) -> None:
    """Apply the recorded versions. The posts that they repeat must have been adopted."""
    if _count_stale(db):
        spell_out(db, "select topic, post_time::date as day from stale")
        keep_as_versions(db, _IS_STALE_POST, _first_stale_day(db))
        _fold(db)


def take_back(db: Transaction, import_id: str, successor: dict[str, str] | None) -> None:
    """Make the posts what they would be without an import.

    `successor` is the `import_id` and `source` of an import of the same bytes, which kept nothing.
    """
    define_macros(db)
    own, params = f"import_id = {literal(import_id)}", {"import": import_id}
    days = [f"select topic, created_at::date as day from posts where {own}"]
    days += [f"select topic, day from {name} where {own}" for name in ("repeats", "repeated_days")]
    spell_out(db, " union ".join(days))
    if successor:
        keep_as_versions(db, own)
        copies = "select * replace ($import_id as import_id, $source as source) from repeats"
        db.append("repeats", f"{copies} where {own}", successor)
    temp_table(db, "inherited", query("versions/inherited_edits"), params)
    inherits = f"({_KEY}, import_id) in (select ({_KEY}, import_id) from inherited)"
    db.update("repeats", {"replaces": "true"}, inherits)

    temp_table(db, "stale", query("versions/touched"), params)
    erasure.erase_derived(db, f"{own} or {_IS_STALE_POST}")
    db.append("unbuilt", f"select topic, day from posts where {own} except from unbuilt")
    db.delete("repeats", own)
    if _count_stale(db):
        _fold(db)
    db.delete("posts", own)


def spell_out(db: Transaction, days: str) -> None:
    """Turn the rows of `repeated_days` for a query's topics and UTC days into versions."""
    temp_table(db, "changing", f"from repeated_days semi join ({days}) using (topic, day)")
    ((first, last),) = db.frame("select min(day) - 1, max(day) + 1 from changing").rows()
    if first:
        _view_as_versions(db, db.source("posts", first, last))
        db.append("repeats", query("versions/spelled_out"))
        db.delete("repeated_days", "(topic, day) in (select (topic, day) from changing)")


def keep_as_versions(db: Transaction, where: str, since: date = date.min) -> None:
    """Keep posts as their first import brought them, unless that was done before."""
    _view_as_versions(db, f"{db.source('posts', since)} where {where}")
    temp_view(db, "recent_versions", f"from {db.source('repeats', since)}")
    db.append("repeats", query("versions/first_versions"))


def move_versions(db: Transaction, since: date = date.min) -> None:
    """Give the versions of the posts in the table `moves` their new keys."""
    temp_view(db, "recent_versions", f"from {db.source('repeats', since)}")
    moved = db.write(f"select {typed('repeats')} from ({query('versions/rekeyed')})")
    db.delete("repeats", f"({_KEY}) in (select ({_KEY}) from moves)", since=since)
    db.adopt("repeats", moved)


def _view_as_versions(db: Transaction, posts: str) -> None:
    key = "id as post_id, created_at as post_time, false as replaces"
    temp_view(db, "as_versions", f"select * replace (created_at::date as day), {key} from {posts}")


def _count_stale(db: Transaction) -> int:
    columns = "topic varchar, post_id varchar, post_time timestamptz"
    db.execute(f"create temp table if not exists stale ({columns})")
    return db.value("select count(*) from stale")


def _first_stale_day(db: Transaction) -> date:
    """In any zone."""
    return db.value("select min(post_time::date) - 1 from stale")


def _fold(db: Transaction) -> None:
    """Write the posts of `stale` anew, from their versions. One that has none left goes."""
    since = _first_stale_day(db)
    posts, repeats = db.source("posts", since), db.source("repeats", since)
    size = f"select sum(500 + coalesce(strlen(text), 0)) from {repeats} where {_IS_STALE}"
    shares = int(db.value(size) or 0) // BYTES_AT_ONCE + 1
    drafts = []
    for share in range(shares):
        temp_table(db, "share", f"from stale where hash({_KEY}) % {shares} = {share}")
        temp_view(db, "versions", f"from {repeats} semi join share using ({_KEY})")
        same = f"(topic, id, created_at) in (select ({_KEY}) from share)"
        temp_view(db, "current_posts", f"from {posts} where {same}")
        drafts.append(db.write(query("versions/folded")))
    temp_view(db, "folded", f"from {scan(drafts)}")

    spell_out(db, "select topic, created_at::date as day from folded")
    days = f"select topic, day from {posts} where {_IS_STALE_POST}"
    db.append("unbuilt", f"({days} union select topic, day from folded) except from unbuilt")
    edited = "not has_same_text or (id, day) != (post_id, post_day)"
    erasure.delete_rows_of(
        db, f"select topic, post_id as id, post_day as day from folded where {edited}"
    )
    new_key = "topic as new_topic, id as new_id, created_at as new_time"
    moved = "(id, created_at) != (post_id, post_time)"
    temp_table(db, "moves", f"select {_KEY}, {new_key} from folded where {moved}")
    move_versions(db, since)
    db.delete("posts", _IS_STALE_POST, since=since)
    columns = ", ".join(f'"{name}"' for name in POSTS.names)
    for draft in drafts:
        db.adopt("posts", _scored(db, db.write(f"select {columns} from {scan([draft])}")))
    db.execute("delete from stale")


def _scored(db: Transaction, part: Path) -> Path:
    """Score a part's posts that have no scorer, because their text has changed."""
    topics = db.frame(f"select distinct topic from {scan([part])} where scorer is null")["topic"]
    return score_parts(score_jobs(db, {part: topics.to_list()}))[0] if len(topics) else part
