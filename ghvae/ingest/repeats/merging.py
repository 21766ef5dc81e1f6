"""Before one topic is merged into another, make one post of each that both have."""

import polars as pl

from ghvae.ingest.queries import define_macros, query, temp_table, temp_view, view_posts
from ghvae.ingest.repeats import matching, versions
from ghvae.ingest.repeats.staged import Delivery
from ghvae.store.session import literal
from ghvae.store.transaction import Transaction


def merge_posts(db: Transaction, old: str, into: str) -> int:
    """Return how many posts leave `old`. Each becomes a version of its twin, for `undo`."""
    define_macros(db)
    names, own = {"old": old, "into": into}, f"topic = {literal(old)}"
    both = f"topic in ({literal(old)}, {literal(into)})"
    versions.spell_out(db, f"select topic, created_at::date as day from posts where {both}")
    moving = f"{own} and (id, created_at) in (select (post_id, post_time) from moves)"

    _find_matches(db, old, into)
    temp_table(db, "moves", query("versions/merged_twins"), names)
    n_shared = db.value("select count(*) from moves")
    versions.keep_as_versions(db, moving)
    versions.move_versions(db)
    db.delete("posts", moving)
    versions.note_stale(db, "select new_topic, new_id, new_time from moves")
    versions.apply_changes(db)

    temp_table(db, "moves", query("versions/merged_clashes"), names)
    versions.move_versions(db)
    db.update("posts", {"id": "id || '~import' || coalesce(import_id, '')"}, moving)
    return n_shared


def _find_matches(db: Transaction, old: str, into: str) -> None:
    """Fill `matches`, as if the posts of `old` were one file for `into`."""
    parts = db.holding("posts", "topic = ?", [old])
    view_posts(db, "staged", [db.folder / part.name for part in parts], f"topic = {literal(old)}")
    temp_view(db, "incoming", f"select * replace ({literal(into)} as topic) from staged")
    temp_table(db, "same_days", "select '' as topic, 0 as utc_day, '' as import_id limit 0")
    counts_rows = db.value("select count(*) > 0 from staged where is_first_number(id)")
    days = db.frame("select distinct topic, day from posts where topic = ?", [into])
    file = Delivery("", [], pl.DataFrame(), counts_rows=counts_rows)
    matching.find_matches(db, file, matching.stored_files(db), days)
