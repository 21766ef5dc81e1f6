"""Copies of the result tables in other systems."""
