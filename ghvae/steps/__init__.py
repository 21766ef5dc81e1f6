"""The pipeline's work, as plain functions that the flows call."""
