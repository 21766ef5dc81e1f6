"""The days that were scored before an upgrade or a rescore. An alarm found in them is old news."""

from ghvae.store.transaction import Transaction

# Days after a topic's last post were judged empty, and their posts may yet bring news.
_JUDGED = """
select topic, least(scored_through, last_day) as judged_through
from topics where scored_through is not null
"""


def note_judged_days(db: Transaction) -> None:
    """Call it before the days are judged again."""
    db.upsert("judged_days", db.frame(_JUDGED))
