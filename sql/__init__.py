"""The SQL that builds, checks and queries the tables."""
