"""`ghvae report`"""

from pathlib import Path

import click

from ghvae.terminal.options import home_option


@click.command()
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: report.html in the home]",
)
@home_option
def report(output: Path | None, home: Path) -> None:
    """Write one HTML page of events and topics, which works offline."""
    from ghvae.config import load_settings
    from ghvae.steps.publish.report import write_report
    from ghvae.store.home import Home

    click.echo(write_report(Home(home), load_settings(home), output))
