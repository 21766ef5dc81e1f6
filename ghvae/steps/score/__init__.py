"""Segments and models in; scores, events and evidence out."""
