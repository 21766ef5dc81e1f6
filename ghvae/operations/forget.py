"""Erase posts, or their text, from every file of the home."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from ghvae.drift.mood.walk import LOOKBACK_DAYS
from ghvae.steps.build import build_tables
from ghvae.steps.run import Run
from ghvae.steps.score.days import score_days
from ghvae.store import warehouse
from ghvae.store.repeats import AUTHOR_DIGEST, AUTHOR_KEY, POST_DIGEST
from ghvae.store.transaction import Transaction

_AUTHORS = "select unnest($authors::varchar[]) as author"
_NAMED = f"""(
    id in (select unnest($ids::varchar[]))
    or {AUTHOR_KEY} in (select {AUTHOR_KEY} from ({_AUTHORS}))
)"""
_BLANK = {"raw": "null", "reason": "'Erased by ghvae forget.'"}


class Erased(NamedTuple):
    posts: int
    texts: int
    rejected: int


def forget_posts(
    run: Run, ids: Sequence[str], authors: Sequence[str], text_before: date | None
) -> Erased:
    with run.home.writing() as db:
        run.check_zone(db)
        rejected = _blank_rejected(db, ids, authors, text_before)
        posts = _erase_posts(db, {"ids": list(ids), "authors": list(authors)})
        texts = _erase_text(db, text_before) if text_before else 0
        db.expire_retired()
    # Published at once, so that the erasure holds even if the scoring below fails.
    (run.home.path / "report.html").unlink(missing_ok=True)
    warehouse.publish(run.home)
    build_tables(run)
    score_days(run)
    return Erased(posts, texts, rejected)


def _erase_posts(db: Transaction, named: dict[str, Any]) -> int:
    if not any(named.values()):
        return 0
    digests = f"select {POST_DIGEST} as digest from posts where {_NAMED}"
    db.upsert(
        "forgotten", db.frame(f"{digests} union select {AUTHOR_DIGEST} from ({_AUTHORS})", named)
    )
    count = _drop_evidence(db, _NAMED, named)
    db.upsert("unbuilt", db.frame("select topic, day from erasing"))
    db.delete("posts", _NAMED, named)
    return count


def _erase_text(db: Transaction, before: date) -> int:
    old, params = "day < $before and text is not null", {"before": before}
    count = _drop_evidence(db, old, params)
    db.update("posts", {"text": "null"}, old, params)
    return count


def _drop_evidence(db: Transaction, where: str, params: dict[str, Any]) -> int:
    """Drop what may draw on these posts, for scoring to explain again. Return their number."""
    db.execute(
        "create or replace temp table erasing as "
        f"select topic, day, count(*) as n from posts where {where} group by all",
        params,
    )
    db.delete(
        "drift_evidence",
        f"""event_id in (
            select event_id from drift_events join erasing using (topic)
            where day between started_on - {LOOKBACK_DAYS} and coalesce(ended_on, 'infinity')
        )""",
    )
    return db.value("select coalesce(sum(n), 0) from erasing")


def _blank_rejected(
    db: Transaction, ids: Sequence[str], authors: Sequence[str], text_before: date | None
) -> int:
    """A bad row has no trusted fields, so any that mentions a name goes; by date, all go."""
    names = [*ids, *(author.strip().lstrip("@") for author in authors)]
    pattern = "|".join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", name) for name in names)
    params = {"pattern": "" if text_before else rf"(?i)(^|[^\pL\pN_])({pattern})($|[^\pL\pN_])"}
    where = "regexp_matches(raw, $pattern)"
    count = db.value(f"select count(*) from rejected_rows where {where}", params)
    db.update("rejected_rows", _BLANK, where, params)
    return count
