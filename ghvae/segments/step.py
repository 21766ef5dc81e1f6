"""Build the segments of the days whose posts changed, and the windows that follow from them."""

import hashlib
from datetime import date
from typing import Any

import msgspec
import polars as pl

from ghvae import sql
from ghvae.errors import CheckError
from ghvae.exclusions import step as exclusions
from ghvae.run import Run
from ghvae.segments import warnings
from ghvae.segments.incomplete import MIN_SHARE_AT_END, incomplete_days
from ghvae.segments.marked_days import update_marked_days
from ghvae.segments.plan import WINDOW, plan_topics
from ghvae.segments.tables import TOPICS
from ghvae.store.transaction import Transaction


class LastBuild(msgspec.Struct, frozen=True):
    built_with: dict[str, str | None] = msgspec.field(default_factory=dict)  # its inputs' digests
    open_since: date | None = None  # its day, if posts of that day or a later one were stored


def build_tables(run: Run) -> None:
    """With nothing new, this reads no table and commits nothing."""
    settings, today = run.settings, run.today
    with run.home.writing() as db:
        run.check_zone(db)
        last = db.load(LastBuild)
        before, now, open_since = last.built_with, _inputs(run, db), last.open_since or date.max
        if before == now and today <= open_since and not db.count("unbuilt"):
            return
        if before.get("exclude", _digest([])) == now["exclude"]:
            exclusions.apply_to_new_posts(db, settings.exclude)
        else:
            exclusions.apply_to_history(db, settings.exclude)
            warnings.of_erased_text(db, settings)
        if any(before.get(key) != now[key] for key in ("exclude", "known_days")):
            warnings.of_unknown_topics(db, settings)
        new_posts = db.frame("from unbuilt")
        update_marked_days(db, settings.known_days)

        _build_segments(db, settings.min_posts)
        changed = _changed_days(db, open_since, today)
        topics = plan_topics(db, changed, today)
        _build_windows(db, topics)
        _check(db)
        warnings.of_strays(db, new_posts, topics, today)
        _store_topics(db, topics)
        db.swap("unbuilt", db.parts("unbuilt"), None)
        later = db.value(f"select max(day) >= ? from {db.source('segments', today)}", [today])
        db.save(LastBuild(_inputs(run, db), today if later else None))


def request_build(db: Transaction, all_exclusions: bool = False) -> None:
    """Have the next build run though no day is unbuilt, as it must when a topic has changed."""
    last = db.load(LastBuild)
    applied = last.built_with.get("exclude", _digest([]))
    db.save(last, built_with={"exclude": None if all_exclusions else applied})


def _inputs(run: Run, db: Transaction) -> dict[str, str | None]:
    return {
        "exclude": _digest(run.settings.exclude),
        "known_days": _digest(run.settings.known_days),
        "marks": _digest([part.name for part in db.parts("marks")]),
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]


def _view(db: Transaction, name: str, table: str, first: date, last: date = date.max) -> None:
    counted = " and excluded_by is null" if table == "posts" else ""
    db.execute(
        f"create or replace temp view {name} as from {db.source(table, first, last)} "
        f"where day between '{first}' and '{last}'{counted}"
    )


def _build_segments(db: Transaction, min_posts: int) -> None:
    ((first, last),) = db.frame("select min(day), max(day) from unbuilt").rows()
    days = (first, last) if first else (date.max, date.max)
    _view(db, "day_posts", "posts", *days)
    if first:
        db.execute("create temp view scorers as from topics")
        db.delete("segments", "(topic, day) in (select (topic, day) from unbuilt)", since=first)
        # Joining after the sums is cheaper than joining every post.
        built = f"from ({sql.relation('segments/segments')}) semi join unbuilt using (topic, day)"
        db.append("segments", f"{built} order by day", {"min_posts": min_posts})
    _view(db, "day_segments", "segments", *days)


def _changed_days(db: Transaction, open_since: date, today: date) -> pl.DataFrame:
    """The unbuilt days, and those that lay in the future at the last build and have now come."""
    return db.frame(
        f"from unbuilt union select topic, day from {db.source('segments', open_since)} "
        "where day > ? and day <= ?",
        [open_since, today],
    )


def _build_windows(db: Transaction, topics: pl.DataFrame) -> None:
    stale = topics.drop_nulls("stale_from")
    since = stale.select(pl.col("stale_from").min()).item()
    first_changed = db.value("select min(day) from unbuilt")
    checked_from = min(filter(None, [since, first_changed, date.max])) - WINDOW
    _view(db, "recent_segments", "segments", checked_from)
    if since:
        spans = stale.select("topic", first_day="build_from", last_day="built_through").filter(
            pl.col("first_day") <= pl.col("last_day")
        )
        if _mark_incomplete(db, spans, since):
            _view(db, "recent_segments", "segments", checked_from)
        outdated = "exists (from stale where stale.topic = windows.topic and day >= stale_from)"
        db.delete("windows", outdated, since=since, stale=stale.select("topic", "stale_from"))
        db.append(
            "windows", sql.relation("segments/windows"), {"window_days": WINDOW.days}, spans=spans
        )
    _view(db, "recent_windows", "windows", since or date.max)


def _mark_incomplete(db: Transaction, spans: pl.DataFrame, since: date) -> bool:
    """Set `incomplete` and `usable` on the days to be scored. Return whether any changed."""
    segments = db.frame(
        sql.relation("segments/days_to_check"), {"window_days": WINDOW.days}, spans=spans
    )
    holes = incomplete_days(segments, db.timezone)
    if db.count("gaps"):
        _view(db, "recent_posts", "posts", since - WINDOW)
        params = {"zone": db.timezone, "least_share": MIN_SHARE_AT_END}
        holes = pl.concat([holes, db.frame(sql.relation("segments/days_in_gaps"), params)]).unique()
    holes = holes.with_columns(hole=True)
    changes = (
        segments.filter("due")
        .join(holes, on=["topic", "day"], how="left")
        .with_columns(pl.col("hole").fill_null(False))
    )
    warnings.of_incomplete_days(changes.filter("hole", ~pl.col("incomplete")))
    changes = changes.filter(pl.col("hole") != pl.col("incomplete")).select("topic", "day", "hole")
    if changes.is_empty():
        return False
    rows = db.frame(
        "select own.* replace (hole as incomplete, not hole as usable) "
        "from recent_segments as own join changes using (topic, day)",
        changes=changes,
    )
    db.delete("segments", "(topic, day) in (select (topic, day) from new)", since=since, new=rows)
    db.append("segments", "from new order by day", new=rows)
    return True


def _store_topics(db: Transaction, topics: pl.DataFrame) -> None:
    """A topic without a history stays as long as it has posts, and so keeps its scorer."""
    empty = topics.filter(pl.col("first_day").is_null()).select("topic")
    if len(empty):
        gone = db.frame("from empty anti join posts using (topic)", empty=empty)
        topics = topics.join(gone, on="topic", how="anti")
    rows = topics.select(TOPICS.names).sort("topic")
    if not rows.equals(db.frame("from topics").sort("topic")):
        db.swap("topics", db.parts("topics"), None)
        db.append("topics", "from new", new=rows)


def check_parameters(query: str) -> dict[str, int] | None:
    """DuckDB refuses a parameter that a query does not use."""
    return {"window_days": WINDOW.days} if "$window_days" in query else None


def _check(db: Transaction) -> None:
    for name, query in sql.checks().items():
        if rows := db.rows(f"from ({query}) limit 1", check_parameters(query)):
            found = ", ".join(f"{column} = {value}" for column, value in rows[0].items())
            raise CheckError(
                f"The data check {name} failed ({found}), so the build was not kept and nothing "
                "was published. `ghvae rescore` builds everything again from the posts."
            )
