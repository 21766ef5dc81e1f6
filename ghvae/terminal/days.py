"""A day as an argument of a command."""

from datetime import date
from typing import Any

import click


class _Day(click.DateTime):
    def get_metavar(self, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        return None

    def convert(self, *args: Any, **kwargs: Any) -> date:  # type: ignore[override]
        return super().convert(*args, **kwargs).date()


DAY = _Day(["%Y-%m-%d"])
DAY.name = "day"
