"""`ghvae report`"""

from datetime import date
from pathlib import Path

import click

from ghvae.terminal.days import DAY
from ghvae.terminal.options import home_option


@click.command()
@click.option(
    "--topic",
    "topics",
    multiple=True,
    metavar="NAME",
    help="A topic to cover; the page holds nothing of the others. Repeat it for several.",
)
@click.option(
    "--since", type=DAY, help="The period's first day.  [default: 28 days, or 7 with --until]"
)
@click.option("--until", type=DAY, help="Its last day.  [default: the latest]")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: report.html in the home; for some topics or days, a file "
    "named after them in the working directory]",
)
@home_option
def report(
    topics: tuple[str, ...],
    since: date | None,
    until: date | None,
    output: Path | None,
    home: Path,
) -> None:
    """Write one HTML page of the events, complaints and releases. It works offline."""
    from ghvae.config import load_settings
    from ghvae.report.facts import Scope
    from ghvae.report.step import EVERYTHING, FILE_NAME, write_report
    from ghvae.store.home import Home

    scope = Scope(topics, since, until)
    if scope == EVERYTHING:
        output = output or home / FILE_NAME
    click.echo(write_report(Home(home), load_settings(home), output, scope))
