"""Which column says when a post was written."""
