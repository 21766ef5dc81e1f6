"""`ghvae backtest`."""

from pathlib import Path
from typing import Any

import click

from ghvae.cli.sql import WRITERS
from ghvae.terminal.options import home_option

SHARES = ("caught", "false_alarms", "caught_at_equal_alarms")
BUDGETS_NOTE = """
alarms counts your real incidents too, so per_topic_year can exceed the budget.
Events that you have marked add a column for each mark: how many of them would have been raised.
To change the budget, set alarms_per_year in ghvae.toml."""
PLANTED_NOTE = """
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
@click.option("--budgets", is_flag=True, help="Only what each budget would have raised.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(WRITERS)),
    default="table",
    help="How to print the result.",
)
def backtest(home: Path, topics: tuple[str, ...], size: float, budgets: bool, form: str) -> None:
    """Show what each budget would have raised in your history, and what planted changes are caught.

    A table shows both. CSV and JSON hold the planted changes, or with --budgets the budgets.
    """
    from ghvae.evaluation.history import backtest_budgets, backtest_home
    from ghvae.store.home import Home

    if form != "table":
        if budgets:
            _write(form, backtest_budgets(Home(home), topics))
        else:
            _write(form, backtest_home(Home(home), topics, size))
        return
    _write(form, [_budget_row(row) for row in backtest_budgets(Home(home), topics)])
    click.echo(BUDGETS_NOTE, err=True)
    if budgets:
        return
    rows = backtest_home(Home(home), topics, size)
    click.echo()
    _write(form, [row | {name: f"{row[name]:6.1%}" for name in SHARES} for row in rows])
    click.echo(PLANTED_NOTE, err=True)


def _write(form: str, rows: list[dict[str, Any]]) -> None:
    WRITERS[form](list(rows[0]), [list(row.values()) for row in rows])


def _budget_row(row: dict[str, Any]) -> dict[str, Any]:
    """Each mark that some event has becomes one column, such as `real`: 3 of 4."""
    shown = {name: cell for name, cell in row.items() if not name.endswith(("_marked", "_raised"))}
    marks = [name.removesuffix("_marked") for name in row if name.endswith("_marked") and row[name]]
    return {
        **shown,
        "in_use": "yes" if row["in_use"] else "",
        "per_topic_year": round(row["per_topic_year"], 1),
        **{mark: f"{row[f'{mark}_raised']} of {row[f'{mark}_marked']}" for mark in marks},
    }
