"""JSON as a table of cells."""
