"""From cells to posts."""
