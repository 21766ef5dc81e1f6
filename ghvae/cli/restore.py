"""`ghvae restore`."""

from pathlib import Path

import click

from ghvae.terminal.options import home_option
from ghvae.terminal.output import plain


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@home_option
@click.option(
    "--erasures",
    type=click.Path(exists=True, path_type=Path),
    help="The old home, or FILE.erasures, if it has moved.",
)
@click.option("--no-erasures", is_flag=True, help="Restore without the list of later erasures.")
def restore(file: Path, home: Path, erasures: Path | None, no_erasures: bool) -> None:
    """Make a new home from a backup, and erase again what `ghvae forget` has erased since."""
    from ghvae.flows.runs import command
    from ghvae.ingest.backup import restore_home
    from ghvae.store.home import Home

    erased = restore_home(file, Home(home), erasures, no_erasures)
    with command(home, "restore"):
        pass  # it scores what has changed, and publishes
    click.echo(plain(f"Restored {home}. Posts erased again: {erased:,}"))
