"""A topic keeps its scorer and its scale, since a change of either would look like drift."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from ghvae.config import Settings
from ghvae.errors import InputError
from ghvae.readers.batch import Reading
from ghvae.readers.topic_scale import common_scale
from ghvae.sentiment.masking import names_of, store_names
from ghvae.sentiment.scorers import FROM_COLUMN, choose
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)


class Followed(msgspec.Struct, frozen=True):
    scorer: str | None = None  # the setting when the first topic took it, or at the last rescore
    scorer_warned_of: str | None = None


class Brought(NamedTuple):
    """The topics that one file has posts for."""

    file: str
    reading: Reading
    topics: Sequence[str]


def kept_scales(db: Session) -> dict[str, str]:
    return dict(db.frame("select topic, scale from topics").iter_rows())


def new_scales(files: Iterable[Brought], kept: dict[str, str]) -> dict[str, str]:
    """One scale for each new topic, from all the files that bring it."""
    suggested = defaultdict(list)
    for file in files:
        for topic in file.topics:
            if topic not in kept:
                suggested[topic].append(file.reading.scale)
    return {topic: common_scale(scales) for topic, scales in suggested.items()}


def add_topics(
    db: Transaction, settings: Settings, files: Sequence[Brought], scales: dict[str, str]
) -> None:
    """Add the new topics, and refuse a file that would mix sources of sentiment in one."""
    known = {row["topic"]: row for row in db.rows("from topics")}
    scorers = {topic: row["scorer"] for topic, row in known.items()}
    in_use = set()
    for name, reading, topics in files:
        column = None if reading.sentiment_from == "text" else FROM_COLUMN + reading.sentiment_from
        for topic in topics:
            scorer = scorers.setdefault(topic, column or settings.scorer)
            if column != (scorer if scorer.startswith(FROM_COLUMN) else None):
                raise InputError(_mixed(name, topic, scorer, column, topic in known))
            in_use.add(scorer)
    if len(scorers) > max(settings.max_topics, len(known)):
        raise InputError(
            f"These posts would give the home {len(scorers):,} topics, and the limit is "
            f"{settings.max_topics:,}. Check the topic column, or raise `max_topics`."
        )
    _warn_of_new_scorer(db, settings, {s for s in in_use if not s.startswith(FROM_COLUMN)})
    new = {topic: scorer for topic, scorer in scorers.items() if topic not in known}
    # All the topics of one import get one version, and the Hub is asked once.
    versions = {
        name: None if name.startswith(FROM_COLUMN) else choose(name, db.home).version
        for name in set(new.values())
    }
    rows = [
        {"topic": topic, "scorer": name, "scorer_version": versions[name], "scale": scales[topic]}
        for topic, name in new.items()
    ]
    db.upsert("topics", rows)
    store_names(db, names_of(new, settings), settings)


def _warn_of_new_scorer(db: Transaction, settings: Settings, in_use: set[str]) -> None:
    """Once for each change of the setting."""
    followed = db.load(Followed)
    if in_use and not followed.scorer:
        db.save(followed, scorer=settings.scorer)
    elif followed.scorer in in_use and settings.scorer not in msgspec.structs.astuple(followed):
        db.save(followed, scorer_warned_of=settings.scorer)
        log.warning(
            "`scorer` is now %s, but a topic keeps %s until you run `ghvae rescore`.",
            settings.scorer,
            followed.scorer,
        )


def _mixed(file: str, topic: str, scorer: str, column: str | None, stored: bool) -> str:
    def origin(name: str | None) -> str:
        if name and name.startswith(FROM_COLUMN):
            return f"a {name.removeprefix(FROM_COLUMN)} column"
        return f"the text, by {name}" if name else "the text"

    if not stored or not scorer.startswith(FROM_COLUMN):
        fix = "add --from-text"
    else:
        fix = "move that topic to its text with `ghvae rescore --topic NAME --scorer multilingual`"
        fix += " and add --from-text" if column else ""
    return (
        f"{file} would take sentiment from {origin(column)}, and the topic {topic!r} has it from "
        f"{origin(scorer)}. Mixing them would look like drift, so nothing was stored. "
        f"Give the file another --topic, or {fix}."
    )
