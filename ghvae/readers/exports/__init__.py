"""Platforms' own exports, known by their shape."""
