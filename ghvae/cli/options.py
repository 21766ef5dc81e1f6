"""Options that several commands share."""

from pathlib import Path

import click

home_option = click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="GHVAE_HOME",
    default="ghvae-home",
    callback=lambda context, option, path: path.expanduser().resolve(),
    help="The folder that holds everything.  [default: GHVAE_HOME, else ./ghvae-home]",
)
