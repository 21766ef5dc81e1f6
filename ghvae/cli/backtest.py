"""`ghvae backtest`."""

from pathlib import Path

import click

from ghvae.cli.sql import WRITERS
from ghvae.terminal.options import home_option

SHARES = ("caught", "false_alarms", "caught_at_equal_alarms")
NOTE = """
size is in sentiment units, and days_late is the median among the changes caught.
false_alarms is the share of untouched days flagged, so it counts your real events too.
caught_at_equal_alarms moves each threshold to flag as many of those days as ghvae does."""


@click.command()
@home_option
@click.option("--topic", "topics", multiple=True, help="Only this topic; may be repeated.")
@click.option(
    "--size",
    type=click.FloatRange(0, 100, min_open=True),
    default=3.0,
    show_default=True,
    help="The size of a change, in deviations of an ordinary day.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(WRITERS)),
    default="table",
    help="How to print the result.",
)
def backtest(home: Path, topics: tuple[str, ...], size: float, form: str) -> None:
    """Plant changes in a copy of your history, and report what is caught beside baselines."""
    from ghvae.operations.backtest import backtest_home
    from ghvae.store.home import Home

    rows = backtest_home(Home(home), topics, size)
    if form == "table":
        rows = [row | {name: f"{row[name]:6.1%}" for name in SHARES} for row in rows]
    WRITERS[form](list(rows[0]), [list(row.values()) for row in rows])
    if form == "table":
        click.echo(NOTE, err=True)
