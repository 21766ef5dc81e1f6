"""Rename, merge and drop topics, in every table that has a `topic`."""

from typing import Any

from ghvae.config import Settings
from ghvae.errors import InputError
from ghvae.exclusions.rules import toml_line
from ghvae.ingest import erasure, imports
from ghvae.ingest.queries import query
from ghvae.ingest.repeats.merging import merge_posts
from ghvae.names import unknown
from ghvae.readers.fields.topics import MAX_TOPIC_CHARACTERS, same_topic
from ghvae.readers.topic_scale import TopicScale
from ghvae.run import Run
from ghvae.segments.step import request_build
from ghvae.store.catalog import TABLES
from ghvae.store.schema import Table
from ghvae.store.session import Session, literal
from ghvae.store.transaction import Transaction

Row = dict[str, Any]

BY_TOPIC = [table for table in TABLES.values() if "topic" in table.names]
# Erased posts must stay out under the old name too, since a source may go on using it.
OUTLIVES_TOPIC = "forgotten"


def rename_topic(run: Run, old: str, new: str) -> None:
    """Nothing is scored again, so every id, score and mark stays."""
    with run.home.writing() as db:
        check_rename(db, old, new)
        _relabel(db, old, new)
        lines = ", ".join(literal(toml_line("topics", [name])) for name in (old, new))
        db.update("drift_evidence", {"item": f"replace(item, {lines})"}, "kind = 'rule'")
        _after_change(db, run.settings, old, new)


def merge_topics(run: Run, old: str, into: str) -> int:
    """Return the number of posts that both topics had, and that are now stored once."""
    with run.home.writing() as db:
        run.check_zone(db)
        check_merge(db, old, into)
        db.upsert("unbuilt", db.frame(query("merged_days"), {"old": old, "into": into}))
        repeats = merge_posts(db, old, into)
        db.delete("windows", "topic = ?", [old])
        _relabel(db, old, into)
        _after_change(db, run.settings, old, into)
    return repeats


def drop_topic(run: Run, name: str) -> None:
    with run.home.writing() as db:
        run.check_zone(db)
        find_topic(db, name)
        erasure.blank_rejected_of_topic(db, name)
        for table in BY_TOPIC:
            if table.name != OUTLIVES_TOPIC:
                db.delete(table.name, "topic = ?", [name])
        erasure.erase_leftovers(db)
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
    for name in db.frame("select topic from topics where topic != ?", [old])["topic"]:
        if same_topic(name) == same_topic(new):
            raise InputError(f"The topic {name!r} exists. To join them, use `ghvae topics merge`.")


def check_merge(db: Session, old: str, into: str) -> None:
    rows = [find_topic(db, name) for name in (old, into)]
    if old == into:
        raise InputError(f"A topic cannot be merged into itself, and both are {old!r}.")
    for row in rows:
        scale = TopicScale.parse(row["scale"])
        row["scale"] = str(TopicScale(scale.kind, scale.range))  # without its note
    for column in ("scorer", "scorer_version", "scale"):
        one, other = (row[column] for row in rows)
        if one != other:
            what = column.replace("_", " ")
            raise InputError(
                f"{old!r} has the {what} {one}, and {into!r} the {what} {other}. Mixing them would "
                "look like drift, so nothing was changed. If both have text, score it alike first: "
                "`ghvae rescore --topic FROM --topic INTO --scorer NAME`."
            )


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
    named: dict[str, list[str | None]] = {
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
    imports.read_files_again(db)
    ruled = {topic for rule in settings.exclude for topic in rule.topics}
    request_build(db, all_exclusions=not ruled.isdisjoint(renamed))
