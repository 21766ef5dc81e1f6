"""Erase posts, or their text, from every file of the home."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from ghvae.ingest import imports
from ghvae.ingest.repeats import forgotten
from ghvae.ingest.repeats.staged import define_macros, keep
from ghvae.model.arrays import LOOKBACK_DAYS
from ghvae.names import unknown
from ghvae.run import Run
from ghvae.store import warehouse
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction

# What may quote or point to a post's author goes with its text.
_CONTENT = dict.fromkeys(("text", "url", "reach", "attributes"), "null")
_HAS_CONTENT = " or ".join(f"{column} is not null" for column in _CONTENT)
_BLANK = {"raw": "null", "reason": "'Erased by ghvae forget.'"}

_IN_TOPIC = "coalesce(topic = $topic, true)"
_NAMED = f"""{_IN_TOPIC} and (
    id in (select unnest($ids::varchar[]))
    or author_key(author) in (select author_key(unnest($authors::varchar[])))
)"""
# Another tool may have brought a post under the id or author that is named.
_NAMED_POSTS = f"""
select topic, id as post_id, created_at as post_time from posts where {_NAMED}
union select topic, post_id, post_time from repeats where {_NAMED}
"""
_NAMED_POST = "(topic, id, created_at) in (select (topic, post_id, post_time) from named)"
_NAMED_VERSION = "(topic, post_id, post_time) in (select (topic, post_id, post_time) from named)"
_OLD = f"{_IN_TOPIC} and {{day}} < $before and ({_HAS_CONTENT})"


class Request(NamedTuple):
    ids: Sequence[str] = ()
    authors: Sequence[str] = ()
    text_before: date | None = None
    topic: str | None = None


class Erased(NamedTuple):
    posts: int
    texts: int
    rejected: int
    topics: list[str]


def preview(db: Session, request: Request) -> Erased:
    """What a request would erase. Leaves the posts that it names in the table `named`."""
    topics = db.frame("select topic from topics")["topic"]
    if request.topic is not None and request.topic not in topics:
        raise unknown("topic", request.topic, topics)
    define_macros(db)
    names = {"ids": list(request.ids), "authors": list(request.authors), "topic": request.topic}
    keep(db, "named", _NAMED_POSTS, names)
    posts = db.frame("select topic, count(*) as n from named group by topic")
    texts = posts.clear()
    if request.text_before:
        old = f"{_OLD.format(day='day')} and not {_NAMED_POST}"
        query = f"select topic, count(*) as n from posts where {old} group by topic"
        texts = db.frame(query, _dated(request))
    rejected = db.value(
        "select count(*) from rejected_rows where regexp_matches(raw, $pattern)", _mention(request)
    )
    touched = sorted({*posts["topic"], *texts["topic"]})
    return Erased(int(posts["n"].sum()), int(texts["n"].sum()), rejected, touched)


def forget_posts(run: Run, request: Request) -> Erased:
    with run.home.writing() as db:
        run.check_zone(db)
        erased = preview(db, request)
        db.update("rejected_rows", _BLANK, "regexp_matches(raw, $pattern)", _mention(request))
        if request.ids or request.authors:
            _erase_posts(db, request)
        if request.text_before:
            _erase_text(db, request, request.text_before)
        db.expire_retired()
    # Published at once, so that the erasure holds even if the scoring that follows fails.
    (run.home.path / "report.html").unlink(missing_ok=True)
    warehouse.publish(run.home)
    return erased


def _erase_posts(db: Transaction, request: Request) -> None:
    columns = "select topic, id, created_at, text, sentiment"
    as_they_came = (
        f"{columns} from posts where {_NAMED_POST} "
        f"union {columns} from repeats where {_NAMED_VERSION}"
    )
    forgotten.remember(db, as_they_came, request.authors, request.topic)
    _drop_evidence(db, _NAMED_POST, {})
    db.upsert("unbuilt", db.frame("from erasing"))
    db.delete("posts", _NAMED_POST)
    db.delete("repeats", _NAMED_VERSION)
    imports.topics_changed(db)


def _erase_text(db: Transaction, request: Request, before: date) -> None:
    params = _dated(request)
    _drop_evidence(db, _OLD.format(day="day"), params)
    db.update("posts", _CONTENT, _OLD.format(day="day"), params)
    local_day = "timezone(getvariable('zone'), post_time)::date"
    db.update("repeats", _CONTENT, _OLD.format(day=local_day), params)
    db.state["text_erased_before"] = max(db.state.get("text_erased_before", ""), str(before))


def _dated(request: Request) -> dict[str, Any]:
    return {"before": request.text_before, "topic": request.topic}


def _drop_evidence(db: Transaction, where: str, params: dict[str, Any]) -> None:
    """Drop what may draw on these posts, for scoring to explain again. Keep their days."""
    keep(db, "erasing", f"select distinct topic, day from posts where {where}", params)
    db.delete(
        "drift_evidence",
        f"""event_id in (
            select event_id from drift_events join erasing using (topic)
            where day between started_on - {LOOKBACK_DAYS} and coalesce(ended_on, 'infinity')
        )""",
    )


def _mention(request: Request) -> dict[str, str]:
    """A bad row has no trusted fields, so any that mentions a name goes; by date, all go."""
    names = [*request.ids, *(author.strip().lstrip("@") for author in request.authors)]
    pattern = "|".join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", name) for name in names)
    return {
        "pattern": "" if request.text_before else rf"(?i)(^|[^\pL\pN_])({pattern})($|[^\pL\pN_])"
    }
