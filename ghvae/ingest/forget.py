"""Erase posts, or their text, from every file of the home, and keep them from coming back."""

import re
import shlex
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import polars as pl

from ghvae.errors import InputError
from ghvae.ingest import copies, erasure, imports
from ghvae.ingest.queries import define_macros, query, temp_table, temp_view, used, view_posts
from ghvae.ingest.topics import find_topic
from ghvae.run import Run
from ghvae.segments.step import build_tables
from ghvae.store.session import Session, literal, typed
from ghvae.store.transaction import Transaction

CHOICES_SHOWN = 10

# What may quote or point to a post's author goes with its text.
_CONTENT = dict.fromkeys(("text", "url", "reach", "attributes"), "null")
_HAS_CONTENT = " or ".join(f"{column} is not null" for column in _CONTENT)
_NAMED_POST = "(topic, id, created_at) in (select (topic, post_id, post_time) from named)"
_NAMED_VERSION = "(topic, post_id, post_time) in (select (topic, post_id, post_time) from named)"


class Request(NamedTuple):
    ids: Sequence[str] = ()
    authors: Sequence[str] = ()
    text_before: date | None = None
    topic: str | None = None
    at: datetime | None = None  # the time of the post, where several have its id


class Erased(NamedTuple):
    posts: int
    texts: int
    rejected: int
    topics: list[str]
    sources: list[str]  # that brought the posts


def preview(db: Session, request: Request) -> Erased:
    """What a request would erase. Leaves that in the tables `named` and `blanked`."""
    _check(db, request)
    define_macros(db)
    params = request._asdict() | {"pattern": _mention(request)}
    temp_table(db, "named", query("erasure/named_posts"), params)
    _refuse_ambiguous_ids(db)
    temp_table(db, "rejected_in_topic", query("erasure/rejected_in_topic"), params)
    temp_table(db, "blanked", query("erasure/rejected_named"), params)

    posts = db.frame(f"select topic, import_id, source from posts where {_NAMED_POST}")
    old_texts = query("erasure/old_texts")
    texts = db.frame(old_texts, used(old_texts, params))
    files = "select distinct coalesce(imports.source, erased.source) as source from erased"
    sources = db.frame(f"{files} left join imports using (import_id) order by 1", erased=posts)
    return Erased(
        len(posts),
        int(texts["n_posts"].sum()),
        db.value("select count(*) from blanked"),
        sorted({*posts["topic"], *texts["topic"]}),
        sources["source"].to_list(),
    )


def forget_posts(run: Run, request: Request) -> Erased:
    build_tables(run)  # so that the rules have excluded what they take, while there is text
    with run.home.writing() as db:
        erased = preview(db, request)
        traces = query("erasure/traces")
        _remember(db, db.frame(traces, used(traces, request._asdict())))
        erasure.blank_rejected(db, "from blanked")
        _erase_named(db)
        if request.text_before:
            _erase_text(db, request.text_before, request.topic)
        erasure.erase_leftovers(db)
        copies.update_backups(db)
    return erased


def forget_again(db: Transaction, traces: pl.DataFrame) -> int:
    """Apply the rows of a later `forgotten` that this home lacks. Return the posts erased."""
    new = _remember(db, traces)
    if new.is_empty():
        return 0
    define_macros(db)
    erasure.blank_rejected(db, "select digest[5:] as digest from forgotten where digest ^@ 'row '")
    view_posts(db, "unseen", [db.folder / part.name for part in db.parts("posts")])
    temp_view(db, "time_shifts", "select 0::bigint as shift limit 0")
    places = f"place in ({query('erasure/forgotten_posts')})"
    keys = "topic, id as post_id, created_at as post_time"
    # The earlier erasures have been applied, and must not take the next most alike post.
    temp_table(db, "named", f"select {keys} from unseen where {places}", forgotten=new)
    _erase_named(db)
    for before, topic in new.drop_nulls("text_before").select("text_before", "topic").rows():
        _erase_text(db, before, topic)
    return db.value("select count(*) from named")


def _check(db: Session, request: Request) -> None:
    if request.topic is not None:
        find_topic(db, request.topic)
    tomorrow = datetime.now(ZoneInfo(db.timezone)).date() + timedelta(1)
    if request.text_before and request.text_before > tomorrow:
        raise InputError(
            f"--text-before {request.text_before} is in the future, so nothing was erased. "
            f"To erase all text, give {tomorrow}."
        )


def _refuse_ambiguous_ids(db: Session) -> None:
    if posts := db.frame(query("erasure/ambiguous")).rows():
        choices = [
            "  " + shlex.join(["--id", id, "--topic", topic, "--at", time.isoformat()])
            for id, topic, time in posts[:CHOICES_SHOWN]
        ]
        problem = f"{len(posts):,} different posts have such an id, so nothing was erased."
        raise InputError("\n".join([f"{problem} Name one:", *choices]))


def _remember(db: Transaction, traces: pl.DataFrame) -> pl.DataFrame:
    """Add the rows that `forgotten` lacks, and return them."""
    new = db.frame(f"select {typed('forgotten')} from traces except from forgotten", traces=traces)
    db.append("forgotten", "from new", new=new)
    return new


def _erase_named(db: Transaction) -> None:
    erasure.erase_derived(db, _NAMED_POST)
    db.upsert("unbuilt", db.frame("from erased_days"))
    db.delete("posts", _NAMED_POST)
    db.delete("repeats", _NAMED_VERSION)
    imports.read_files_again(db)


def _erase_text(db: Transaction, before: date, topic: str | None) -> None:
    of_topic = "true" if topic is None else f"topic = {literal(topic)}"
    is_before = f"< '{before}' and {of_topic} and ({_HAS_CONTENT})"
    erasure.erase_derived(db, f"day {is_before}")
    db.update("posts", _CONTENT, f"day {is_before}")
    # An edit may have moved a post past that day, and its earlier version not.
    local_day = "timezone(getvariable('zone'), least(post_time, created_at))::date"
    db.update("repeats", _CONTENT, f"{local_day} {is_before}")


def _mention(request: Request) -> str:
    """A bad row has no trusted fields, so any that mentions a name goes; by date, all go."""
    names = [*request.ids, *(author.strip().lstrip("@") for author in request.authors)]
    pattern = "|".join(re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", name) for name in names)
    return "" if request.text_before else rf"(?i)(^|[^\pL\pN_])({pattern})($|[^\pL\pN_])"
