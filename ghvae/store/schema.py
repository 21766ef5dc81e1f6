"""How a table is declared: once, for Parquet, Polars, the warehouse's comments and the docs."""

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import polars as pl


class Column(NamedTuple):
    name: str
    type: str  # as DuckDB spells it
    meaning: str
    quotes: bool = False  # it holds words of posts, so an erasure sets it to NULL


class Table(NamedTuple):
    name: str
    meaning: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]
    published: bool = True

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def polars(self, *names: str) -> "pl.Schema":
        """The schema of these columns, or of all. Its `to_arrow` gives Arrow's."""
        import polars as pl

        types = {column.name: column.type for column in self.columns}
        return pl.Schema({name: _polars_type(types[name]) for name in names or types})


def _polars_type(name: str) -> Any:
    import polars as pl  # the quick commands read the schema, and must not wait for Polars

    if name.endswith("[]"):
        return pl.List(_polars_type(name.removesuffix("[]")))
    return {
        "VARCHAR": pl.String,
        "BOOLEAN": pl.Boolean,
        "INTEGER": pl.Int32,
        "BIGINT": pl.Int64,
        "DOUBLE": pl.Float64,
        "BLOB": pl.Binary,
        "DATE": pl.Date,
        "TIMESTAMPTZ": pl.Datetime("us", "UTC"),
        "MAP(VARCHAR, VARCHAR)": pl.List(pl.Struct({"key": pl.String, "value": pl.String})),
    }[name]


TOPIC = Column("topic", "VARCHAR", "The watched stream, such as a brand or a hashtag.")
DAY = Column("day", "DATE", "The day, in the home's time zone.")
EVENT_ID = Column("event_id", "VARCHAR", "The event's id, which survives rescoring.")
