"""A topic keeps its scorer and its scale, since a change of either would look like drift."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ghvae.config import Settings
from ghvae.errors import InputError
from ghvae.readers.batch import Reading
from ghvae.readers.topic_scale import TopicScale, common_scale, released_scale
from ghvae.sentiment.scorers import FROM_COLUMN
from ghvae.sentiment.step import topic_row
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction

log = logging.getLogger(__name__)

_WITH_HALVES = """
select distinct topic from posts
where topic in (select unnest(?::varchar[])) and abs(sentiment) = 0.5
"""


class Brought(NamedTuple):
    """The topics that one file has posts for."""

    file: str
    reading: Reading
    topics: Sequence[str]


def kept_scales(db: Session) -> dict[str, str]:
    """Each topic's scale. The first release stored none, so its topics' are worked out."""
    rows = db.rows("select topic, scorer, scale from topics")
    labelled = [r["topic"] for r in rows if not r["scale"] and r["scorer"] == FROM_COLUMN + "label"]
    graded = set(db.frame(_WITH_HALVES, [labelled])["topic"]) if labelled else set()
    scales = {}
    for row in rows:
        scale = TopicScale.parse(
            row["scale"] or released_scale(row["scorer"], row["topic"] in graded)
        )
        if not row["scorer"].startswith(FROM_COLUMN):  # `rescore` may have moved it to its text
            scale = TopicScale("text", of_first_release=scale.of_first_release)
        scales[row["topic"]] = str(scale)
    return scales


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
    rows = [topic_row(db, topic, scorer) for topic, scorer in scorers.items() if topic not in known]
    rows += [row for row in known.values() if not row["scale"]]
    db.upsert("topics", [row | {"scale": scales[str(row["topic"])]} for row in rows])


def _warn_of_new_scorer(db: Transaction, settings: Settings, in_use: set[str]) -> None:
    if not in_use:
        return
    before = db.state.setdefault("scorer", settings.scorer)
    if before != settings.scorer and before in in_use:
        log.warning(
            "`scorer` is now %s, but a topic keeps %s until you run `ghvae rescore`.",
            settings.scorer,
            before,
        )


def _mixed(file: str, topic: str, scorer: str, column: str | None, stored: bool) -> str:
    def origin(name: str | None) -> str:
        if name and name.startswith(FROM_COLUMN):
            return f"a {name.removeprefix(FROM_COLUMN)} column"
        return f"the text, by {name}" if name else "the text"

    if not stored or not scorer.startswith(FROM_COLUMN):
        fix = "add --from-text"
    else:
        fix = "move that topic to its text with `ghvae rescore --topic NAME --scorer vader`"
        fix += " and add --from-text" if column else ""
    return (
        f"{file} would take sentiment from {origin(column)}, and the topic {topic!r} has it from "
        f"{origin(scorer)}. Mixing them would look like drift, so nothing was stored. "
        f"Give the file another --topic, or {fix}."
    )
