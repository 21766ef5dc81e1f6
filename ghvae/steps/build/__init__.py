"""From posts to segments and windows."""

from ghvae.steps.build.tables import build_tables

__all__ = ["build_tables"]
