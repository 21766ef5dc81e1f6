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


def current_names(topic: str, settings: Settings) -> frozenset[str]:
    return frozenset([topic, *settings.topics.get(topic, ())])


def stored_names(db: Session) -> dict[str, frozenset[str]]:
    """By topic. One that has never had its names masked is absent."""
    rows = db.frame("select topic, list(name) from masked_names group by topic").iter_rows()
    return {topic: frozenset(names) for topic, names in rows}


def store_names(db: Transaction, names: Mapping[str, Iterable[str]]) -> None:
    if names:
        db.delete("masked_names", "topic in (select unnest(?::varchar[]))", [list(names)])
        rows = [{"topic": topic, "name": name} for topic in names for name in sorted(names[topic])]
        db.upsert("masked_names", rows)
