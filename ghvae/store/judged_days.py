"""The days that were scored before an upgrade or a rescore. An alarm found in them is old news."""

from ghvae import sql
from ghvae.store.transaction import Transaction


def note_judged_days(db: Transaction) -> None:
    """Call it before the days are judged again."""
    db.upsert("judged_days", db.frame(sql.relation("store/judged_days")))
