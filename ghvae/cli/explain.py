"""`ghvae explain`"""

from datetime import date
from pathlib import Path

import click

from ghvae.terminal.days import DAY
from ghvae.terminal.options import home_option
from ghvae.terminal.output import as_json, plain


@click.command()
@click.argument("topic")
@click.argument("day", type=DAY)
@click.option("--to", type=DAY, help="The last day of a period that begins on DAY.")
@click.option(
    "--against",
    type=(DAY, DAY),
    metavar="FIRST LAST",
    help="The days to compare with.  [default: the usual days before]",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "html"]),
    default="text",
    show_default=True,
    help="html is a whole page with charts, to redirect to a file.",
)
@home_option
def explain(
    topic: str,
    day: date,
    to: date | None,
    against: tuple[date, date] | None,
    form: str,
    home: Path,
) -> None:
    """Show what happened on any day, and why there was an alarm or none.

    DAY is written as 2025-03-29. This works while a run is going on.
    """
    from ghvae.config import load_settings
    from ghvae.report.explain import explain_days
    from ghvae.report.queries import checked_span
    from ghvae.store.home import Home

    span, other = checked_span(day, to or day), checked_span(*against) if against else None
    Home(home).require()
    with Home(home).reading() as db:
        answer = explain_days(db, load_settings(home), topic, span, other)
    if form == "json":
        click.echo(as_json(answer.to_dict(), indent=2))
    elif form == "html":
        click.echo(answer.to_html().encode())
    else:
        click.echo("\n".join(map(plain, answer.lines())))
