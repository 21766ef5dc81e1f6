"""Erase what was made from posts, in every subject's tables.

A table with `topic` and `post_id` loses the posts' rows. A column that is declared with `quotes`
becomes NULL wherever it may hold their words. Each subject's step then fills in what is missing,
from the posts that remain.
"""

from collections.abc import Mapping
from typing import Any

from ghvae.ingest.queries import define_macros, query, temp_table, temp_view
from ghvae.model.arrays import LOOKBACK_DAYS
from ghvae.sentiment import vectors
from ghvae.store.catalog import TABLES
from ghvae.store.schema import Table
from ghvae.store.transaction import Transaction

# Evidence draws on the days before an event too.
_DURING = f"erased.day between started_on - {LOOKBACK_DAYS} and coalesce(ended_on, 'infinity')"


def erase_derived(db: Transaction, where: str) -> None:
    """Call it before the posts that meet the condition are deleted or changed."""
    temp_table(db, "erased_days", f"select distinct topic, day from posts where {where}")
    events = "select event_id from drift_events join erased_days as erased using (topic)"
    db.delete("drift_evidence", f"event_id in ({events} where {_DURING})")
    delete_rows_of(db, f"select topic, id, day from posts where {where}")
    for table in TABLES.values():
        if quoting := [column.name for column in table.columns if column.quotes]:
            db.update(table.name, dict.fromkeys(quoting, "null"), _may_quote(table))


def delete_rows_of(db: Transaction, posts: str) -> None:
    """Delete the rows that stand for the posts whose topic, id and day a query selects."""
    temp_view(db, "erased_posts", posts)
    for table in TABLES.values():
        if {"topic", "post_id"} <= set(table.names) and table.name != "repeats":
            day = ", day" if "day" in table.names else ""
            keys = f"select (topic, id{day}) from erased_posts"
            db.delete(table.name, f"(topic, post_id{day}) in ({keys})")


def erase_leftovers(db: Transaction) -> None:
    """Call it last. The next publication then leaves no file with what was deleted."""
    vectors.erase_unused(db)
    db.expire_retired()
    (db.home / "report.html").unlink(missing_ok=True)


def blank_rejected(db: Transaction, digests: str, params: Mapping[str, Any] | None = None) -> None:
    """Erase the rejected rows whose digests a query selects. That they were rejected stays."""
    define_macros(db)
    temp_table(db, "blanking", f"select digest from ({digests})", params)
    blank = {"raw": "null", "reason": "'Erased by ghvae forget.'"}
    db.update("rejected_rows", blank, "raw is not null and digest in (from blanking)")


def blank_rejected_of_topic(db: Transaction, topic: str) -> None:
    blank_rejected(db, query("erasure/rejected_in_topic"), {"topic": topic})


def _may_quote(table: Table) -> str:
    same = [
        f"erased.{name} = {table.name}.{name}" for name in ("topic", "day") if name in table.names
    ]
    if {"started_on", "ended_on"} <= set(table.names):
        same.append(_DURING)
    return f"exists (from erased_days as erased where {' and '.join(same) or 'true'})"
