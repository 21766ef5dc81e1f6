"""Before one topic is merged into another, make one post of each that both have."""

from ghvae.ingest.repeats import matching, staged, versions
from ghvae.ingest.repeats.matching import Delivery
from ghvae.ingest.repeats.staged import keep
from ghvae.store.session import literal, typed
from ghvae.store.transaction import Transaction

# Each post of the old topic that gives up its key, with the post that it becomes.
_TWINS = """
select id as old_id, created_at as old_time, post_id as new_id, post_time as new_time
from matches join original on place = new_place
"""
# Two exports that count from 1, with dates alone, give other posts one key.
_CLASHES = """
select id as old_id, created_at as old_time, id || '-' || $old as new_id, created_at as new_time
from posts as own
where topic = $old and exists (
    from posts as other
    where other.topic = $into and other.id = own.id and other.created_at = own.created_at
)
"""
_MOVED_VERSIONS = """
select repeats.* replace (
    $to as topic, new_id as post_id, new_time as post_time, new_time::date as day
)
from repeats join moves on post_id = old_id and post_time = old_time
where topic = $old
"""
_MOVES = "({}, {}) in (select (old_id, old_time) from moves)"


def merge_twins(db: Transaction, old: str, into: str, score: versions.Score) -> int:
    """Return how many posts leave `old`. Each becomes a version of its twin, for `undo`."""
    staged.define_macros(db)
    own = f"topic = {literal(old)}"
    both = f"topic in ({literal(old)}, {literal(into)})"
    versions.spell_out(db, f"select topic, created_at::date as day from posts where {both}")
    moving = f"{own} and {_MOVES.format('id', 'created_at')}"

    n_twins = _find_twins(db, old, into)
    if n_twins:
        keep(db, "moves", _TWINS)
        versions.keep_as_versions(db, moving)
        _move_versions(db, old, into)
        db.delete("posts", moving)
        versions.note_stale(db, f"select {literal(into)}, new_id, new_time from moves")
        versions.fold_stale(db, score)

    keep(db, "moves", _CLASHES, {"old": old, "into": into})
    _move_versions(db, old, old)
    db.update("posts", {"id": f"id || '-' || {literal(old)}"}, moving)
    return n_twins


def _find_twins(db: Transaction, old: str, into: str) -> int:
    """Fill `matches`, as if the posts of `old` were delivered for `into`."""
    names = {"old": old, "into": into}
    relabelled = "select * replace ($into as topic) from {} where topic = $old"
    parts = [
        db.write(relabelled.format(db.scan("posts", [part])), names)
        for part in db.holding("posts", "topic = ?", [old])
    ]
    if not parts:
        return 0
    for name in ("staged", "original"):  # matching may give the staged posts other ids
        staged.view(db, name, staged.placed(parts))
    keep(db, "doubles", "select place from staged limit 0")
    file = Delivery(parts, db.frame("select distinct topic, day from staged"), old)
    if matching.find_matches(db, file, matching.stored_parts(db)) is None:
        return 0
    return db.value("select count(*) from matches")


def _move_versions(db: Transaction, old: str, to: str) -> None:
    moved = db.write(f"select {typed('repeats')} from ({_MOVED_VERSIONS})", {"old": old, "to": to})
    db.delete("repeats", f"topic = ? and {_MOVES.format('post_id', 'post_time')}", [old])
    db.adopt("repeats", moved)
