"""Which column, if any, holds a table's sentiment, and on what scale."""
