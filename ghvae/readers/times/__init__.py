"""Written times as instants."""
