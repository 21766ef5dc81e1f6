"""A name is not sentiment: hide a topic's own name and keywords from what reads its text.

A topic keeps the names that it began with until `ghvae rescore`, as it keeps its scorer. Otherwise
a rename or a new keyword would look like drift.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from ghvae.config import Settings
from ghvae.store.session import Session
from ghvae.store.transaction import Transaction

Names = Mapping[str, frozenset[str]]  # by topic

STAND_IN = "X"  # one token, with no sentiment in any language


def mask(texts: pl.Series, names: Iterable[str]) -> pl.Series:
    """Replace each name, in any case and spacing: Best Buy, best-buy, #BestBuy."""
    spellings = {tuple(re.findall(r"[^\s_#@$-]+", name.lower())) for name in names}
    longest_first = sorted(spellings, key=lambda words: (-len("".join(words)), words))
    patterns = [_pattern(words) for words in longest_first if "".join(words) not in ("", "a", "i")]
    return (
        texts.str.replace_all(f"(?i)[#$]?(?:{'|'.join(patterns)})", STAND_IN) if patterns else texts
    )


def _pattern(words: Sequence[str]) -> str:
    escaped = (re.sub(r"([\\.+*?()|\[\]{}^&~])", r"\\\1", word) for word in words)
    return _edge(words[0][0]) + r"[\s_-]?".join(escaped) + _edge(words[-1][-1])


def _edge(character: str) -> str:
    """Scripts without case, such as Chinese and Korean, join a name to the words around it."""
    if character.isascii():
        return r"(?-u:\b)" if character.isalnum() else ""
    return r"\b" if character.islower() else ""


def mask_by_topic(posts: pl.DataFrame, names: Names) -> pl.Series:
    """Each post's `text`, without the names of its `topic`."""
    if not names or posts.is_empty():
        return posts["text"]
    groups = posts.select("topic", "text").with_row_index().group_by("topic")
    masked = (
        own.with_columns(text=mask(own["text"], names.get(topic, ()))) for (topic,), own in groups
    )
    return pl.concat(masked).sort("index")["text"]


def names_of(topics: Iterable[str], settings: Settings) -> Names:
    """What these topics would begin with."""
    return {topic: frozenset([topic, *settings.topics.get(topic, ())]) for topic in topics}


def stored_names(db: Session) -> Names:
    """A topic from an earlier release has none until it is rescored."""
    rows = db.frame("select topic, list(name) from masked_names group by topic").iter_rows()
    return {topic: frozenset(names) for topic, names in rows}


def renewed_names(db: Session, topics: Iterable[str], settings: Settings) -> Names:
    """Today's, and the names that each topic has had, which its posts go on using."""
    names = dict(names_of(topics, settings))
    for topic, name in db.frame("select topic, name from masked_names where not is_keyword").rows():
        if topic in names:
            names[topic] |= {name}
    return names


def store_names(db: Transaction, names: Names, settings: Settings) -> None:
    rows = [
        {"topic": topic, "name": name, "is_keyword": name in settings.topics.get(topic, ())}
        for topic in names
        for name in sorted(names[topic])
    ]
    if rows:
        db.delete("masked_names", "topic in (select unnest(?::varchar[]))", [list(names)])
        db.upsert("masked_names", rows)
