"""Breakouts: a word, a theme or a cluster of near neighbours has more posts than it should."""
