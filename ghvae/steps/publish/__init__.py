"""The warehouse, the report and the alerts."""
