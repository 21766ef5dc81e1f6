"""`ghvae sql`."""

from pathlib import Path

import click

from ghvae.terminal import output
from ghvae.terminal.options import home_option

WRITERS = {"table": output.write_table, "csv": output.write_csv, "json": output.write_json}


# A query may begin with a comment, which looks like a flag.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("query")
@home_option
@click.option(
    "--format", "form", type=click.Choice(list(WRITERS)), default="table", help="How to print rows."
)
def sql(query: str, home: Path, form: str) -> None:
    """Query the warehouse, read-only."""
    from ghvae.store import warehouse
    from ghvae.store.home import Home

    with warehouse.query(Home(home), query) as (names, rows):
        WRITERS[form](names, rows)
