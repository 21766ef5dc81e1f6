"""Rename, merge and drop topics, in every table that has a `topic`."""

from typing import Any

from ghvae.config import Settings
from ghvae.errors import InputError
from ghvae.operations.changes import change
from ghvae.operations.mark import copy_marks
from ghvae.schema import TABLES
from ghvae.schema.column import Table
from ghvae.sources.fields.topics import MAX_TOPIC_CHARACTERS
from ghvae.steering.names import unknown
from ghvae.steps.build.tables import request_build
from ghvae.steps.run import Run
from ghvae.store.session import Session, literal
from ghvae.store.transaction import Transaction

Row = dict[str, Any]

BY_TOPIC = [table for table in TABLES.values() if "topic" in table.names]
# Erased posts must stay out under the old name too, since a source may go on using it.
OUTLIVES_TOPIC = "forgotten"

_DAYS = """
select $into as topic, day from (from unbuilt union select topic, day from segments
    union select topic, day from posts) where topic in ($old, $into) group by day
"""
# Two topics may each have had an event for one incident, of which one is left after a merge.
_HEIRS = """
select distinct on (event.event_id) marks.* replace (event.event_id as event_id),
    marks.event_id as was
from marks join drift_events as event using (topic)
where topic = $into and marks.event_id not in (select event_id from drift_events)
    and event.event_id not in (select event_id from marks)
    and marks.started_on <= coalesce(event.ended_on, 'infinity')
    and event.started_on <= coalesce(marks.ended_on, 'infinity')
order by event.event_id, marked_at desc
"""


def rename_topic(run: Run, old: str, new: str) -> None:
    """Nothing is scored again, so every id, score and mark stays."""
    with run.home.writing() as db:
        check_rename(db, old, new)
        _relabel(db, old, new)
        _after_change(db, run.settings, old, new)


def merge_topics(run: Run, old: str, into: str) -> int:
    """Return the number of posts that both topics had, and that are now stored once."""
    names = {"old": old, "into": into}
    with run.home.one_commit():
        with change(run) as db:
            merged = check_merge(db, old, into)
            days = db.frame(_DAYS, names)
            posts = db.count("posts")
            db.delete("windows", "topic = ?", [old])
            _relabel(db, old, into)
            repeats = posts - db.count("posts")
            db.upsert("topics", [merged])
            db.upsert("unbuilt", days)
            _after_change(db, run.settings, old, into)
        with run.home.writing() as db:
            if len(heirs := db.frame(_HEIRS, {"into": into})):
                db.delete("marks", "event_id in (select was from heirs)", heirs=heirs)
                db.upsert("marks", heirs.drop("was"))
                copy_marks(db, heirs["event_id"].to_list())
    return repeats


def drop_topic(run: Run, name: str) -> None:
    with change(run) as db:
        find_topic(db, name)
        for table in BY_TOPIC:
            if table.name != OUTLIVES_TOPIC:
                db.delete(table.name, "topic = ?", [name])
        _after_change(db, run.settings)


def find_topic(db: Session, name: str) -> Row:
    topics = {row["topic"]: row for row in db.rows("from topics")}
    if name not in topics:
        raise unknown("topic", name, topics)
    return topics[name]


def check_rename(db: Session, old: str, new: str) -> None:
    find_topic(db, old)
    if new != " ".join(new.split()) or not 0 < len(new) <= MAX_TOPIC_CHARACTERS:
        raise InputError(
            f"A topic's name has 1 to {MAX_TOPIC_CHARACTERS} characters, and spaces only between "
            "words, as when it is read from a file."
        )
    if new != new.encode(errors="replace").decode():
        raise InputError("The new name is not UTF-8.")
    if new == old:
        raise InputError(f"The topic is called {new!r} already.")
    if db.value("select count(*) from topics where topic = ?", [new]):
        raise InputError(f"The topic {new!r} exists. To join the two, use `ghvae topics merge`.")


def check_merge(db: Session, old: str, into: str) -> Row:
    """Return the merged topic's row."""
    source, target = find_topic(db, old), find_topic(db, into)
    if old == into:
        raise InputError(f"A topic cannot be merged into itself, and both are {old!r}.")
    for column in ("scorer", "scorer_version", "scale"):
        one, other = source[column], target[column]
        # The first release kept no scale, so a topic that it loaded last has none to compare.
        if one != other and (column != "scale" or (one and other)):
            raise InputError(
                f"{old!r} has the {column.replace('_', ' ')} {one or 'of the first release'}, and "
                f"{into!r} has {other or 'that of the first release'}. Mixing them would look like "
                "drift, so nothing was changed. If both have text, score it alike first: "
                "`ghvae rescore --topic FROM --topic INTO --scorer NAME`."
            )
    return target | {"scale": target["scale"] or source["scale"]}


def contents(db: Session, name: str) -> str:
    """What the home holds of a topic, in a phrase."""
    counts = []
    for table, noun in (
        ("posts", "post"),
        ("drift_scores", "scored day"),
        ("drift_events", "event"),
        ("marks", "mark"),
    ):
        count = db.value(f"select count(*) from {table} where topic = ?", [name])
        counts.append(f"{count:,} {noun}{'s' * (count != 1)}")
    return ", ".join(counts)


def settings_naming(settings: Settings, name: str) -> list[str]:
    """The parts of `ghvae.toml` that name a topic. No command edits that file."""
    named = {
        "[topics]": list(settings.topics),
        "[[sources]]": [source.read_options.topic for source in settings.sources],
        "[[exclude]]": [topic for rule in settings.exclude for topic in rule.topics],
        "[[known_days]]": [known.topic for known in settings.known_days],
        "[[alerts.rules]]": [
            topic for rule in settings.alerts.rules for topic in rule.topics or ()
        ],
    }
    return [section for section, topics in named.items() if name in topics]


def _relabel(db: Transaction, old: str, new: str) -> None:
    """Where both topics have a row with one key, that of `new` stays."""
    names = {"old": old, "new": new}
    for table in BY_TOPIC:
        if table.name == OUTLIVES_TOPIC:
            copies = f"select * replace ($new as topic) from {table.name} where topic = $old"
            db.append(table.name, f"{copies} except from {table.name}", names)
            continue
        if "topic" in table.key:
            db.delete(table.name, f"topic = $old and {_has_twin(table)}", names)
        db.update(table.name, {"topic": literal(new)}, f"topic = {literal(old)}")


def _has_twin(table: Table) -> str:
    same = [
        f'twin."{k}" is not distinct from {table.name}."{k}"' for k in table.key if k != "topic"
    ]
    return f"exists (from {table.name} as twin where {' and '.join(['twin.topic = $new', *same])})"


def _after_change(db: Transaction, settings: Settings, *renamed: str) -> None:
    ruled = {topic for rule in settings.exclude for topic in rule.topics}
    request_build(db, all_exclusions=not ruled.isdisjoint(renamed))
