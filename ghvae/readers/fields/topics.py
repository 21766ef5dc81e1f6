"""A post's topics: from a column, from the source, or by keyword rules."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import polars as pl

from ghvae.errors import InputError
from ghvae.readers.batch import Context
from ghvae.readers.fields.cells import as_text, as_words
from ghvae.readers.options import ReadOptions

DEFAULT_TOPIC = "all"
MAX_TOPIC_CHARACTERS = 200

# Scripts that put no space between words have no boundary to look for.
_WORD = r"[\w--\p{Han}--\p{Hiragana}--\p{Katakana}--\p{Thai}--\p{Hangul}]"


def default_topic(options: ReadOptions) -> str:
    return unicodedata.normalize("NFC", options.topic or "").strip() or DEFAULT_TOPIC


def tidy(topics: pl.Series) -> pl.Series:
    clean = as_words(topics).str.replace_all(r"[\u200b\ufeff]", "")
    return as_text(clean.str.replace_all(r"\s+", " "))


def same_topic(name: str) -> str:
    """What all spellings of one topic share. `C++` is not `C`, nor `1.12` the same as `11.2`."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    return re.sub(r"[\u0300-\u036f]|(?<!\d)[ .,_'’-]|[ .,_'’-](?!\d)", "", letters) or name


class Topics:
    """The topics of one file. `Acme` and `ACME` are one, spelled as the home has it if it does."""

    def __init__(self, context: Context) -> None:
        self._stored, self._max_topics = context.scales, context.max_topics
        self._spellings = {same_topic(name): name for name in sorted(context.scales)}
        self._seen: set[str] = set()

    def spelled(self, name: str) -> str:
        return name if name in self._stored else self._spellings.setdefault(same_topic(name), name)

    def read(self, cells: pl.Series, default: str, flag: str = "--topic-column") -> pl.Series:
        """A new topic takes its commonest spelling."""
        written = cells if cells.dtype == pl.String else as_text(cells)
        counts = pl.DataFrame(
            {"name": written.unique(maintain_order=True), "n": written.unique_counts()}
        )
        distinct = counts.sort("n", descending=True, maintain_order=True)["name"]
        clean = tidy(distinct).fill_null(default).head(10 * self._max_topics + 1)
        spelled = pl.Series(map(self.spelled, clean), dtype=pl.String)
        self._seen.update(spelled)
        fix = f"Name another with {flag}"
        if len(self._seen) > self._max_topics or len(clean) < len(distinct):
            raise InputError(
                f"the column {cells.name!r} makes over {self._max_topics:,} topics. {fix}, or "
                "raise max_topics."
            )
        if (spelled.str.len_chars() > MAX_TOPIC_CHARACTERS).any():
            raise InputError(
                f"the column {cells.name!r} has a topic of over {MAX_TOPIC_CHARACTERS} characters. "
                f"{fix}, or one topic for all with --topic."
            )
        return written if spelled.equals(distinct) else written.replace_strict(distinct, spelled)

    def with_watched(self, posts: pl.DataFrame, column: str) -> pl.DataFrame:
        """Copy each post that has a value in `watched` to a topic such as `Acme / version 4.2`."""
        copies = posts.with_columns(tidy(posts["watched"])).drop_nulls("watched")
        names = (copies["topic"] + f" / {column} " + copies["watched"]).str.head(
            MAX_TOPIC_CHARACTERS
        )
        topics = self.read(names.alias(column), DEFAULT_TOPIC, "--watch-column")
        return pl.concat([posts, copies.with_columns(topic=topics)])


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
