"""What every reader yields."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl
import pyarrow as pa

POSTS = pa.schema(
    [
        ("id", pa.large_string()),  # NULL where absent or ruined: the store derives one
        ("topic", pa.large_string()),
        ("created_at", pa.timestamp("us", "UTC")),
        ("text", pa.large_string()),
        ("author", pa.large_string()),
        ("sentiment", pa.float64()),  # NULL until the text is scored, or where it is missing
        ("intensity", pa.float64()),
    ]
)
REJECTED = pa.schema(
    [("line", pa.int64()), ("reason", pa.large_string()), ("raw", pa.large_string())]
)


@dataclass(frozen=True)
class Batch:
    posts: pl.DataFrame  # with the columns of POSTS
    rejected: pa.Table

    def posts_in_arrow(self) -> pa.Table:
        columns = [
            self.posts[column.name].to_arrow(compat_level=pl.CompatLevel.oldest())
            if self.posts[column.name].count()
            else pa.nulls(self.posts.height, column.type)
            for column in POSTS
        ]
        return pa.Table.from_arrays(columns, schema=POSTS)


@dataclass(frozen=True)
class Context:
    """What the home's settings say about every source."""

    timezone: str = "UTC"
    keywords: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by topic
    max_topics: int = 10_000


@dataclass
class Reading:
    """What a reader chose and counted. Complete once its batches are exhausted."""

    mapping: dict[str, str] = field(default_factory=dict)  # role: where it comes from
    sentiment_from: str = "text"  # or score, label, probabilities
    records: int = 0  # posts yielded + skipped + rejected
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    warnings: list[str] = field(default_factory=list)
