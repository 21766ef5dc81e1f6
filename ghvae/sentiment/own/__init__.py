"""Scorers that are learned from the user's own labelled posts."""
