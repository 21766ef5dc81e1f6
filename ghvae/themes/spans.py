"""Read the rows of some days, without opening the files of others."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import polars as pl

from ghvae import sql
from ghvae.errors import InputError
from ghvae.sentiment import encoder
from ghvae.store.session import Params, Session

BATCH = 20_000  # posts held at once


class Span(NamedTuple):
    first: date = date.min
    last: date = date.max

    @classmethod
    def of(cls, days: pl.Series) -> "Span":
        """The least span that holds these days, of which there may be none."""
        distinct = days.unique().to_list()
        return cls(min(distinct, default=date.max), max(distinct, default=date.min))

    @classmethod
    def asked(cls, since: date | None, until: date | None) -> "Span":
        span = cls(since or date.min, until or date.max)
        if span.first > span.last:
            raise InputError(f"The first day, {since}, is after the last, {until}.")
        return span

    def __or__(self, other: "Span") -> "Span":
        return Span(min(self.first, other.first), max(self.last, other.last))

    @property
    def condition(self) -> str:
        return f"day between '{self.first}' and '{self.last}'"

    def view(self, db: Session, *tables: str) -> None:
        """Make `span_posts` and the like. Excluded posts are left out."""
        for table in tables:
            counted = " and excluded_by is null" if table == "posts" else ""
            db.execute(
                f"create or replace temp view span_{table} as from {db.source(table, *self)} "
                f"where {self.condition}{counted}"
            )


def query(name: str) -> str:
    return sql.relation(f"themes/{name}")


def batches(db: Session, text: str, params: Params = None) -> Iterator[pl.DataFrame]:
    """A query's rows, a few at a time. No other query may run on `db` meanwhile."""
    for batch in db.connection.sql(text, params=params).to_arrow_reader(BATCH):
        yield pl.DataFrame(batch)


def vectors_of(posts: pl.DataFrame) -> encoder.Vectors:
    """A row a post; zeros for one without a vector."""
    return encoder.unpack(encoder.from_column(posts["vector"].fill_null(bytes(encoder.WIDTH))))


def with_text_and_vectors(db: Session, placements: pl.DataFrame) -> pl.DataFrame:
    """Those of the rows whose posts have both, in order of time."""
    Span.of(placements["day"]).view(db, "posts", "vectors")
    return db.frame(query("read"), wanted=placements)
