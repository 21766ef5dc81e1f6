"""Store once the posts that two topics share, when they become one."""

from functools import partial

from ghvae.ingest.files import score_changed
from ghvae.ingest.repeats.merging import merge_twins
from ghvae.store.transaction import Transaction


def merge_posts(db: Transaction, old: str, into: str) -> int:
    """Call it before the rows of `old` are relabelled. Return the number of shared posts."""
    return merge_twins(db, old, into, partial(score_changed, db))
