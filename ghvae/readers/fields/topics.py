"""A post's topics: from a column, from the source, or by keyword rules."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.fields.attributes import as_attribute
from ghvae.readers.fields.cells import as_text, as_words
from ghvae.readers.fields.vocabulary import squash
from ghvae.readers.options import ReadOptions

DEFAULT_TOPIC = "all"
MAX_TOPIC_CHARACTERS = 200

# Scripts that put no space between words have no boundary to look for.
_WORD = r"[\w--\p{Han}--\p{Hiragana}--\p{Katakana}--\p{Thai}--\p{Hangul}]"


def default_topic(options: ReadOptions) -> str:
    return unicodedata.normalize("NFC", options.topic or "").strip() or DEFAULT_TOPIC


def tidy(topics: pl.Series, default: str | None = None) -> pl.Series:
    clean = as_words(topics).str.replace_all(r"[\u200b\ufeff]", "")
    clean = as_text(clean.str.replace_all(r"\s+", " "))
    return clean if default is None else clean.fill_null(default)


class WatchedColumn:
    """Copies each post that has a value to the topic `Acme / version 4.2`."""

    def __init__(self, column: str, max_topics: int) -> None:
        self._column, self._max_topics = column, max_topics
        self._seen: set[str] = set()

    def values(self, cells: pl.DataFrame) -> pl.Series:
        return tidy(as_attribute(cells[self._column]))

    def with_copies(self, posts: pl.DataFrame) -> pl.DataFrame:
        """`posts` have their value in the column `watched`."""
        topic = pl.col("topic") + f" / {self._column} " + pl.col("watched")
        copies = posts.drop_nulls("watched").with_columns(topic.str.head(MAX_TOPIC_CHARACTERS))
        self._seen.update(copies["topic"].unique().head(self._max_topics + 1))
        if len(self._seen) > self._max_topics:
            raise InputError(
                f"watching the column {self._column!r} makes over {self._max_topics:,} topics. "
                "Name another with --watch-column, or raise max_topics."
            )
        return pl.concat([posts, copies])


class TopicColumn:
    def __init__(self, column: str, default: str, max_topics: int) -> None:
        self._column, self._default, self._max_topics = column, default, max_topics
        self._seen: set[str] = set()

    def read(self, cells: pl.DataFrame) -> pl.Series:
        topics = cells[self._column]
        if topics.dtype != pl.String:
            topics = as_text(topics)
        distinct = topics.unique()
        clean = tidy(distinct, self._default)
        self._check(clean)
        return topics if clean.equals(distinct) else topics.replace_strict(distinct, clean)

    def alike(self) -> list[str]:
        """One set of topics that differ only in case, accents or punctuation, if there is any."""
        spellings: dict[str, list[str]] = {}
        for topic in sorted(self._seen):
            spellings.setdefault(squash(topic) or topic, []).append(topic)
        return next((alike[:5] for alike in spellings.values() if len(alike) > 1), [])

    def _check(self, topics: pl.Series) -> None:
        self._seen.update(topics.unique().head(self._max_topics + 1))
        fix = "Name another with --topic-column, or one topic for all with --topic"
        if len(self._seen) > self._max_topics:
            raise InputError(
                f"the column {self._column!r} has over {self._max_topics:,} topics. "
                f"{fix}, or raise max_topics."
            )
        if (topics.str.len_chars() > MAX_TOPIC_CHARACTERS).any():
            raise InputError(
                f"the column {self._column!r} has a topic of over {MAX_TOPIC_CHARACTERS} "
                f"characters. {fix}."
            )


def by_keywords(posts: pl.DataFrame, keywords: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """One row for each topic whose words a post has; one in the default topic if it has none."""
    rows = posts.select(pl.int_range(pl.len()).alias("row"), "text")
    matches = pl.concat(
        pl.collect_all(
            rows.lazy()
            .filter(pl.col("text").str.contains(_pattern(words)))
            .select("row", topic=pl.lit(topic))
            for topic, words in keywords.items()
        )
    )
    return (
        posts.drop("topic")
        .with_columns(rows["row"])
        .join(matches, on="row", how="left", maintain_order="left_right")
        .with_columns(pl.col("topic").fill_null(DEFAULT_TOPIC))
        .drop("row")
    )


def _pattern(keywords: Sequence[str]) -> str:
    """Whole words or phrases, in any letter case."""
    patterns = []
    for keyword in as_words(pl.Series(keywords, dtype=pl.String)).drop_nulls():
        starts, ends = pl.Series([keyword[0], keyword[-1]]).str.contains(_WORD)
        phrase = r"\s+".join(map(pl.escape_regex, re.split(r"\s+", keyword)))
        before, after = f"(?:^|[^{_WORD}])" * starts, f"(?:$|[^{_WORD}])" * ends
        patterns.append(before + phrase + after)
    return "(?i)" + ("|".join(patterns) or r"[^\s\S]")
