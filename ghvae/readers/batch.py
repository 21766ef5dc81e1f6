"""What every reader yields."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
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
        ("url", pa.large_string()),  # http or https
        ("reach", pa.int64()),
        ("attributes", pa.map_(pa.large_string(), pa.large_string())),  # NULL rather than empty
    ]
)
ScoreTexts = Callable[[pl.Series], pl.Series]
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
    """What the home, or whoever else asks, says about every source."""

    timezone: str = "UTC"
    keywords: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by topic
    max_topics: int = 10_000
    scales: Mapping[str, str] = field(default_factory=dict)  # by topic; see topic_scale.py
    needs_time: bool = True  # if not, no time is read, and every post is of 2000-01-01
    needs_details: bool = True  # url, reach and attributes
    # Scores a few texts, to check a column of ratings against them. It gives NULL for a text that
    # it cannot read, and raises GhvaeError where its model cannot be had.
    score_texts: ScoreTexts | None = None


@dataclass
class Reading:
    """What a reader chose and counted. Complete once its batches are exhausted."""

    mapping: dict[str, str] = field(default_factory=dict)  # role: where it comes from
    sentiment_from: str = "text"  # or score, label, probabilities
    scale: str = "text"  # for a new topic to keep
    rough_times: bool = False  # worked out from "2 months ago", so each export has others
    first_post: str | None = None  # to show and never to store, since it quotes the post
    records: int = 0  # posts yielded + skipped + rejected
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    warnings: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        """How the source was read, to print and to keep."""
        groups = (
            ("platform", "records", "stacked", "encoding", "time"),
            ("text", "sentiment"),
            ("id", "author", "topic", "watched"),
            ("url", "reach", "attributes", "left out"),
        )
        told = (
            [f"{role}: {self.mapping[role]}" for role in roles if role in self.mapping]
            for roles in groups
        )
        return ["; ".join(parts) for parts in told if parts]
