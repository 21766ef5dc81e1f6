"""Read a file whole, and hold every reader to the same contract."""

import re
import tomllib
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl
import pyarrow as pa

from ghvae.readers.batch import POSTS, REJECTED, Context, Reading
from ghvae.readers.options import ReadOptions
from ghvae.readers.read import read_file, read_frame


@dataclass
class Result:
    reading: Reading
    posts: pl.DataFrame
    rejected: pl.DataFrame

    def __getitem__(self, column):
        return self.posts[column].to_list()

    @property
    def warned(self):
        return " ".join(self.reading.warnings)

    @property
    def rejected_lines(self):
        return self.rejected["line"].to_list()


def utc(*fields):
    return datetime(*fields, tzinfo=UTC)


def read(path, content=None, context=None, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return _whole(*read_file(path, ReadOptions(**options), context or Context()))


def read_table(frame, context=None, **options):
    return _whole(*read_frame(frame, ReadOptions(**options), context or Context()))


def _whole(reading, batches):
    batches = list(batches)
    posts = pa.concat_tables([POSTS.empty_table(), *(batch.posts_in_arrow() for batch in batches)])
    rejected = pa.concat_tables([REJECTED.empty_table(), *(batch.rejected for batch in batches)])
    assert reading.records == len(posts) + len(rejected) + reading.skipped.total()
    assert posts["created_at"].null_count == posts["topic"].null_count == 0
    assert rejected["reason"].null_count == rejected["raw"].null_count == 0
    return Result(reading, pl.DataFrame(posts), pl.DataFrame(rejected))


def offers(message):
    """Each offer of a message, from the keys that it gives for ghvae.toml."""
    keys = re.search(r"\(In a source of ghvae\.toml: (.*)\.\)", message)[1]
    each = ("\n".join(re.findall("`(.*?)`", one)) for one in re.split("(?<=`) or ", keys))
    return [
        {key: tuple(v) if isinstance(v, list) else v for key, v in tomllib.loads(one).items()}
        for one in each
    ]


def attributes(result):
    pairs = result.posts["attributes"].to_arrow().to_pylist()
    return [None if row is None else dict(row) for row in pairs]
