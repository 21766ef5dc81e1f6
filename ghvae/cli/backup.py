"""`ghvae backup`."""

from pathlib import Path

import click

from ghvae.terminal.options import home_option
from ghvae.terminal.output import plain


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@home_option
def backup(file: Path, home: Path) -> None:
    """Write the home to a .tar.gz file. This works while `ghvae serve` runs."""
    from ghvae.ingest.backup import back_up
    from ghvae.ingest.copies import erasures_beside
    from ghvae.store.home import Home

    back_up(Home(home), file)
    click.echo(plain(f"Wrote {file}. Keep {erasures_beside(file).name} beside it."))
