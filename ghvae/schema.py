"""How a column is declared: once, for Parquet, the warehouse's comments and the docs."""

from typing import NamedTuple


class Column(NamedTuple):
    name: str
    type: str  # as DuckDB spells it
    meaning: str


TOPIC = Column("topic", "VARCHAR", "The watched stream, such as a brand or a hashtag.")
DAY = Column("day", "DATE", "The day, in the home's time zone.")
