"""Rows of topics and days as arrays, and back."""

import numpy as np
import polars as pl


class Grid:
    """[topics, days], in which each topic's `start` is day number `lead`."""

    def __init__(self, topics: pl.DataFrame, lead: int) -> None:
        """`topics` has `topic`, `start` and `through`."""
        self.topics, self.lead = topics, lead
        spans = (topics["through"] - topics["start"]).dt.total_days().to_numpy() + 1
        self.shape = (len(topics), lead + int(spans.max()))
        first = topics["start"].cast(pl.Int32).to_numpy() - lead
        self.days = first[:, None] + np.arange(self.shape[1], dtype=np.int32)  # since 1970
        self._in_span = np.arange(self.shape[1] - lead) < spans[:, None]

    def place(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows that fall on the grid, with their `row` and `column`."""
        origins = self.topics.select("topic", "start").with_row_index("row")
        column = (pl.col("day") - pl.col("start")).dt.total_days() + self.lead
        placed = rows.join(origins, on="topic").with_columns(column=column)
        return placed.filter(pl.col("column").is_between(0, self.shape[1] - 1))

    def array(self, placed: pl.DataFrame, name: str, missing: float = 0) -> np.ndarray:
        """A column of numbers, or of lists with one for each hour."""
        values = placed[name]
        if values.dtype == pl.List:
            values = values.cast(pl.Array(pl.Float64, 24))
        numbers = values.to_numpy()
        array = np.full(self.shape + numbers.shape[1:], missing, dtype=float)
        array[placed["row"].to_numpy(), placed["column"].to_numpy()] = numbers
        return array

    def rows(self, **arrays: np.ndarray) -> pl.DataFrame:
        """A row for each topic and day from its `start`, of arrays that begin there."""
        row, column = np.nonzero(self._in_span)
        return pl.DataFrame(
            {
                "topic": self.topics["topic"].gather(row),
                "day": pl.Series(self.days[row, column + self.lead]).cast(pl.Date),
                **{name: array[row, column] for name, array in arrays.items()},
            },
            nan_to_null=True,
        )
