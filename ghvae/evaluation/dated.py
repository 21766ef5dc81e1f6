"""Read the incidents that a person has dated."""

import re
from datetime import date
from pathlib import Path
from typing import Annotated

import msgspec
import polars as pl

from ghvae.errors import InputError


class Period(msgspec.Struct, frozen=True):
    topic: str
    first_day: date
    last_day: date
    hour: Annotated[int, msgspec.Meta(ge=0, le=23)] | None = None  # when it began on `first_day`
    about: str | None = None  # a regular expression that a right title matches

    def __post_init__(self) -> None:
        if self.last_day < self.first_day:
            raise ValueError("last_day is before first_day")
        try:
            re.compile(self.about or "")
        except re.error as error:
            raise ValueError(f"about is no regular expression: {error}") from None


def read_periods(path: Path) -> list[Period]:
    try:
        rows = pl.read_csv(path, infer_schema=False).to_dicts()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    periods = []
    for line, row in enumerate(rows, start=2):
        cells = {name.strip(): cell.strip() for name, cell in row.items() if cell and cell.strip()}
        try:
            periods += [msgspec.convert(cells, Period, strict=False)] if cells else []
        except msgspec.ValidationError as error:
            raise InputError(
                f"{path}, line {line}: {error}. The columns, separated by commas, are topic, "
                "first_day and last_day (such as 2025-03-29), and optionally hour and about."
            ) from None
    return periods
