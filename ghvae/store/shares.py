"""Share a step out among workers by topic, as one transaction.

Each worker changes a copy of the manifest that is never saved. The writer then takes that worker's
topics' rows from it, so a job that is lost, or done twice, changes nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from ghvae.store.manifest import Manifest, Part
from ghvae.store.transaction import Transaction
from ghvae.workers import Workers, locally

Result = TypeVar("Result")

MOST_SHARES = 16  # each opens the same files, so more would mostly repeat that
_OWN = "topic in (select topic from own)"


@dataclass(frozen=True)
class Share:
    home: Path
    manifest: Manifest
    scratch: Path
    work: Callable[[Transaction, pl.DataFrame], Any]
    topics: pl.DataFrame


@dataclass(frozen=True)
class Done:
    result: Any
    replaced: dict[str, list[Part]]  # by table: the parts that no longer hold for its topics
    added: dict[str, Path]  # by table: a draft of its topics' other rows


def by_topic(
    db: Transaction,
    workers: Workers,
    work: Callable[[Transaction, pl.DataFrame], Result],
    topics: pl.DataFrame,
) -> list[Result]:
    """Call `work` on shares of `topics`, which has a row for each `topic`, in the same order.

    It may change only those topics' rows, and cannot count on the caller's temporary tables.
    """
    if workers is locally or len(topics) < 2:
        return [work(db, topics)] if len(topics) else []
    shares = [
        Share(db.home, db.manifest, db.scratch, work, topics.gather_every(MOST_SHARES, at))
        for at in range(min(len(topics), MOST_SHARES))
    ]
    finished: list[Done] = workers(do_shares, shares)
    outdated = defaultdict(list)
    for share, done in zip(shares, finished, strict=True):
        for table, parts in done.replaced.items():
            for part in parts:
                outdated[table, part].append(share.topics)
    for (table, part), own in outdated.items():
        others = f"from {db.scan(table, [part])} where not {_OWN}"
        db.swap(table, [part], db.write(others, own=pl.concat(own)))
    for done in finished:
        for table, draft in done.added.items():
            db.adopt(table, draft)
    return [done.result for done in finished]


def do_shares(jobs: Sequence[Share]) -> list[Done]:
    return [_do(share) for share in jobs]


def _do(share: Share) -> Done:
    copy = share.manifest.copy()
    with closing(Transaction(share.home, copy, share.scratch, save=lambda _: None)) as db:
        done = Done(share.work(db, share.topics), {}, {})
        for table, parts in copy.tables.items():
            before = set(share.manifest.tables.get(table, []))
            done.replaced[table] = list(before - set(parts))
            if new := [part for part in parts if part not in before]:
                rows = f"from {db.scan(table, new)} where {_OWN}"
                done.added[table] = db.write(rows, own=share.topics)
    return done
