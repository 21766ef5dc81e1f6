"""For commands that read a home and print a frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ghvae.terminal import output

if TYPE_CHECKING:
    import polars as pl

    from ghvae.store.session import Session

WRITERS = {"table": output.write_table, "csv": output.write_csv, "json": output.write_json}

format_option = click.option(
    "--format", "form", type=click.Choice(list(WRITERS)), default="table", help="How to print rows."
)


def write_frame(rows: "pl.DataFrame", form: str) -> None:
    WRITERS[form](rows.columns, rows.iter_rows())


@contextmanager
def reading(path: Path) -> Iterator["Session"]:
    from ghvae.store.home import Home

    home = Home(path)
    home.require()
    with home.reading() as db:
        yield db
