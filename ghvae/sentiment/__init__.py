"""Scorers that turn text into sentiment."""
