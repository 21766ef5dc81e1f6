"""Segments in, model versions out."""
