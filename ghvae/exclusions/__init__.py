"""Rules for posts that count in no result."""
